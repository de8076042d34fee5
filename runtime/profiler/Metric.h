//===- Metric.h - Values that users attach to scopes ------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_PROFILER_METRIC_H
#define TILEWRIGHT_RUNTIME_PROFILER_METRIC_H

#include "tilewright/runtime/Status.h"

#include <string_view>
#include <vector>

namespace tilewright::runtime::profiler {

enum class MetricKind : uint8_t {
  Inclusive, ///< Values add up, and count for the scopes around too.
  Exclusive, ///< Values add up within one scope.
  Property,  ///< The latest value stands.
};

using MetricValue =
    std::variant<int64_t, double, std::vector<double>, std::string>;

struct Metric {
  /// Reads the kind off a name that ends in `(inc)`, `(exc)` or `(pty)`. Text
  /// is always a property, and a vector is never inclusive.
  static Expected<Metric> parse(std::string_view name, MetricValue value);

  /// What `earlier` becomes with this added. Fails if their types differ.
  Expected<MetricValue> addTo(const MetricValue &earlier) const;

  std::string name;
  MetricKind kind = MetricKind::Inclusive;
  MetricValue value;
};

/// Such as `a property`.
std::string_view describe(MetricKind kind);

/// `name` without what it has in parentheses: `time` for `time (ns)`.
std::string_view dropUnit(std::string_view name);

} // namespace tilewright::runtime::profiler

#endif // TILEWRIGHT_RUNTIME_PROFILER_METRIC_H
