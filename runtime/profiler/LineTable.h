//===- LineTable.h - From machine code to source lines ----------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_LINETABLE_H
#define TILEWRIGHT_RUNTIME_PROFILER_LINETABLE_H

#include "tilewright/runtime/Status.h"

#include <string_view>
#include <vector>

namespace tilewright::runtime::profiler {

struct LineTable {
  /// Where an artifact's metadata has it.
  static constexpr char key[] = "line-table";
  /// A location in the file `scope:NAME` stands for a scope inside a kernel.
  /// The ops in that scope are located as if they were called from there.
  static constexpr std::string_view scopePrefix = "scope:";

  struct Frame {
    std::string file;
    unsigned line = 0;

    bool isScope() const { return file.starts_with(scopePrefix); }
    auto operator<=>(const Frame &) const = default;
  };
  /// A line, after the calls and scopes that lead to it.
  using Place = std::vector<Frame>;

  /// The code from `offset` bytes past the kernel's entry, up to the next row.
  struct Row {
    int64_t offset = 0;
    size_t place = 0;
  };

  /// The index of a place; 0 outside the kernel. Safe in a signal handler.
  size_t findPlace(int64_t offset) const;

  std::string serialize() const;
  static Expected<LineTable> deserialize(const std::string &text);

  /// The first is empty, for code without a line.
  std::vector<Place> places = {{}};
  /// By rising offset.
  std::vector<Row> rows;
};

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_LINETABLE_H
