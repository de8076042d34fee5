//===- LineTable.cpp - From machine code to source lines ------------------===//

#include "tilewright/runtime/profiler/LineTable.h"

#include <algorithm>
#include <iomanip>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

size_t LineTable::findPlace(int64_t offset) const {
  auto next = std::ranges::upper_bound(rows, offset, {}, &Row::offset);
  return next == rows.begin() ? 0 : std::prev(next)->place;
}

std::string LineTable::serialize() const {
  std::ostringstream text;
  for (size_t index = 1; index < places.size(); ++index) {
    text << "place";
    for (const Frame &frame : places[index])
      text << " in " << std::quoted(frame.file) << ' ' << frame.line;
    text << '\n';
  }
  for (const Row &row : rows)
    text << "row " << row.offset << ' ' << row.place << '\n';
  return text.str();
}

Expected<LineTable> LineTable::deserialize(const std::string &text) {
  LineTable table;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    Frame frame;
    Row row;
    if (word == "place")
      table.places.emplace_back();
    else if (word == "in" && words >> std::quoted(frame.file) >> frame.line)
      table.places.back().push_back(frame);
    else if (word == "row" && words >> row.offset >> row.place &&
             row.place < table.places.size())
      table.rows.push_back(row);
    else
      return invalidInput("the kernel's line table is malformed");
  }
  return table;
}
