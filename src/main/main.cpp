#include "cli/cli.hpp"

int main(int argc, char** argv) { return pushforward::run_cli({argv + 1, argv + argc}); }
