# The extension module pushforward._core and its type stub. Outside a wheel both are copied into
# python/pushforward, so that PYTHONPATH=python imports the package from the checkout.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# The stub is made in a folder of its own, where no module of ours can hide a standard one.
set(package_folder ${PROJECT_BINARY_DIR}/python)

file(GLOB bindings CONFIGURE_DEPENDS src/python/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${bindings})
# The bindings only convert arguments: compiling them quickly matters more than running them so.
target_compile_options(_core PRIVATE -O1)
target_link_libraries(_core PRIVATE pushforward_cli)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package_folder})

nanobind_add_stub(python_stub MODULE _core OUTPUT ${package_folder}/_core.pyi
  PYTHON_PATH ${package_folder} DEPENDS _core)

add_custom_target(python_package ALL)
add_dependencies(python_package python_stub)
if(NOT SKBUILD)
  add_custom_command(TARGET python_package POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:_core> ${package_folder}/_core.pyi
      ${PROJECT_SOURCE_DIR}/python/pushforward)
endif()

install(TARGETS _core LIBRARY DESTINATION pushforward COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package_folder}/_core.pyi DESTINATION pushforward COMPONENT python EXCLUDE_FROM_ALL)
