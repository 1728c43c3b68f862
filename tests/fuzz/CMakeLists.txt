# docs/language.md has the commands. Coverage of these two layers guides the search.
target_compile_options(pushforward_language PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(pushforward_model PRIVATE -fsanitize=fuzzer-no-link)

add_executable(language_fuzzer language_fuzzer.cpp tree_mutator.cpp)
target_link_libraries(language_fuzzer PRIVATE pushforward_language)
target_link_options(language_fuzzer PRIVATE -fsanitize=fuzzer)

target_compile_options(pushforward_io PRIVATE -fsanitize=fuzzer-no-link)
add_executable(io_fuzzer io_fuzzer.cpp)
target_link_libraries(io_fuzzer PRIVATE pushforward_io)
target_link_options(io_fuzzer PRIVATE -fsanitize=fuzzer)
