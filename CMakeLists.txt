cmake_minimum_required(VERSION 3.25)
project(pushforward VERSION 0.1.0 LANGUAGES CXX)

option(PUSHFORWARD_TESTS "Build the tests" OFF)
option(PUSHFORWARD_FUZZ "Build the libFuzzer target, with Clang" OFF)
option(PUSHFORWARD_BENCHMARKS "Build the benchmarks that are written in C++" OFF)
option(PUSHFORWARD_WERROR "Treat warnings as errors" OFF)
option(PUSHFORWARD_ONE_SIMD_TARGET "Build vector code only for the compiler's own target" OFF)
set(PUSHFORWARD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# Each layer names the layers below it that it may include, then its libraries.
add_layer(numerics LIBRARIES Eigen3::Eigen Boost::headers TBB::tbb)
add_layer(target USES numerics)
add_layer(graph USES numerics)
add_layer(distributions USES graph)
add_layer(model USES distributions target)
add_layer(language USES model)
add_layer(algebra USES model)
add_layer(diagnostics USES target)
add_layer(transport USES numerics)
add_layer(population USES transport diagnostics)
add_layer(mcmc USES population)
add_layer(density USES mcmc)
add_layer(estimators USES density)
add_layer(io USES target diagnostics LIBRARIES FastFloat::fast_float ${CSV_LIBRARY})
add_layer(api USES language algebra estimators io)
add_layer(cli USES api LIBRARIES CLI11::CLI11)

target_compile_definitions(pushforward_io PRIVATE PUSHFORWARD_VERSION="${PROJECT_VERSION}")

add_executable(pushforward src/main/main.cpp)
target_link_libraries(pushforward PRIVATE pushforward_cli)

if(PUSHFORWARD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(PUSHFORWARD_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

add_executable(black_box_study EXCLUDE_FROM_ALL
  benchmarks/black_box/problems.cpp benchmarks/black_box/study.cpp)
target_link_libraries(black_box_study PRIVATE pushforward_population)
