set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# What every source file of the project is compiled with.
add_library(pushforward_settings INTERFACE)
target_include_directories(pushforward_settings INTERFACE include src)
target_link_libraries(pushforward_settings INTERFACE fmt::fmt hwy::hwy)
target_compile_options(pushforward_settings INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno
  -Wno-psabi -fno-semantic-interposition $<$<BOOL:${PUSHFORWARD_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC takes each source of a unity file for a header, where anonymous types would be a fault.
  target_compile_options(pushforward_settings INTERFACE -Wno-subobject-linkage)
endif()
if(PUSHFORWARD_SANITIZE)
  target_compile_options(pushforward_settings INTERFACE
    -fsanitize=${PUSHFORWARD_SANITIZE} -fno-sanitize-recover=all
    $<$<CXX_COMPILER_ID:Clang>:-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignore.txt>)
  target_link_options(pushforward_settings INTERFACE -fsanitize=${PUSHFORWARD_SANITIZE})
endif()
if(PUSHFORWARD_ONE_SIMD_TARGET)
  target_compile_definitions(pushforward_settings INTERFACE HWY_COMPILE_ONLY_STATIC)
endif()
add_custom_target(layer_tests)

# A file of vector code includes itself once for each instruction set, so it can join a unity build
# only if there is just one.
function(keep_simd_files_apart)
  if(PUSHFORWARD_ONE_SIMD_TARGET)
    return()
  endif()
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} is_simd REGEX "^#define PUSHFORWARD_SIMD_FILE" LIMIT_COUNT 1)
    if(is_simd)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# Makes the library pushforward_NAME from src/NAME, and the program NAME_test from tests/NAME.
function(add_layer name)
  cmake_parse_arguments(layer "" "" "USES;LIBRARIES" ${ARGN})
  list(TRANSFORM layer_USES PREPEND pushforward_)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  if(NOT sources)
    add_library(pushforward_${name} INTERFACE)
    target_link_libraries(pushforward_${name} INTERFACE pushforward_settings ${layer_USES})
    return()
  endif()
  add_library(pushforward_${name} STATIC ${sources})
  set_target_properties(pushforward_${name} PROPERTIES
    UNITY_BUILD_CODE_AFTER_INCLUDE "#undef PUSHFORWARD_SIMD_FILE")
  target_link_libraries(pushforward_${name}
    PUBLIC pushforward_settings ${layer_USES} PRIVATE ${layer_LIBRARIES})

  file(GLOB tests CONFIGURE_DEPENDS tests/${name}/*.cpp)
  keep_simd_files_apart(${sources} ${tests})
  if(PUSHFORWARD_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_include_directories(${name}_test PRIVATE tests)
    target_compile_options(${name}_test PRIVATE -O0)
    target_compile_definitions(${name}_test PRIVATE PUSHFORWARD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name}_test PRIVATE pushforward_${name} GTest::gmock_main)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS layer)
    add_dependencies(layer_tests ${name}_test)
  endif()
endfunction()
