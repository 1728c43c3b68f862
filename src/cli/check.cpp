#include "cli/commands.hpp"
#include "cli/model_input.hpp"
#include "cli/output.hpp"
#include "numerics/text.hpp"
#include "pushforward/io/json_writer.hpp"

namespace pushforward::cli {
namespace {

void print_outline_text(const Outline& outline) {
  std::vector<std::vector<std::string>> rows{
      {"name", "role", "shape", "distribution", "depends on", "place"}};
  for (const Outline::Entry& entry : outline.entries) {
    const std::string missing =
        entry.missing == 0 ? "" : " (" + std::to_string(entry.missing) + " missing)";
    rows.push_back({entry.name, entry.role + missing, describe(entry.shape),
                    list_names(entry.families), list_names(entry.parents), entry.place});
  }
  print_columns(rows, rows.front().size());
}

void print_outline_json(const Outline& outline) {
  JsonWriter json(print);
  json.begin_object().key("variables").begin_list();
  for (const Outline::Entry& entry : outline.entries) {
    json.begin_object().key("name").text(entry.name).key("role").text(entry.role);
    json.key("shape").array(std::vector<double>(entry.shape.begin(), entry.shape.end()));
    json.key("distributions").texts(entry.families).key("parents").texts(entry.parents);
    json.key("missing").integer(entry.missing).key("place").text(entry.place).end_object();
  }
  json.end_list().key("notes").texts(outline.notes).end_object();
}

class CheckCommand : public Command {
 public:
  std::vector<Option> options() override {
    return input_.options(
        {flag("--graph", graph_, "Print the dependencies in Graphviz's DOT language"),
         json_option(json_)});
  }

  Status run() override {
    const auto [model, data] = input_.read();
    const Outline outline = check(model, data.values);
    tell_notes(outline.notes);
    if (graph_) {
      print(outline.graphviz());
    } else {
      (json_ ? print_outline_json : print_outline_text)(outline);
    }
    return Status::kDone;
  }

 private:
  ModelInput input_;
  bool graph_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace pushforward::cli
