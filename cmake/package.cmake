# What `cmake --install` installs: the command, the public headers, and every layer below the
# command line as one shared library, which find_package(pushforward) knows as
# pushforward::pushforward. Its users need none of the libraries that it was built with to compile.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(pushforward_library SHARED)
get_directory_property(layers BUILDSYSTEM_TARGETS)
list(FILTER layers INCLUDE REGEX "^pushforward_")
list(REMOVE_ITEM layers pushforward_cli)
foreach(layer IN LISTS layers)
  get_target_property(type ${layer} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    target_sources(pushforward_library PRIVATE $<TARGET_OBJECTS:${layer}>)
  endif()
endforeach()
target_link_libraries(pushforward_library PRIVATE pushforward_api)
target_include_directories(pushforward_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(pushforward_library INTERFACE cxx_std_20)
set_target_properties(pushforward_library PROPERTIES
  OUTPUT_NAME pushforward EXPORT_NAME pushforward LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
add_library(pushforward::pushforward ALIAS pushforward_library)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pushforward)
write_basic_package_version_file(pushforward-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS pushforward)
install(TARGETS pushforward_library EXPORT pushforward-config)
install(DIRECTORY include/pushforward TYPE INCLUDE)
install(EXPORT pushforward-config NAMESPACE pushforward:: DESTINATION ${config_folder})
install(FILES ${PROJECT_BINARY_DIR}/pushforward-config-version.cmake DESTINATION ${config_folder})
