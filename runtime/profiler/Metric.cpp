//===- Metric.cpp - Values that users attach to scopes --------------------===//

#include "tilewright/runtime/profiler/Metric.h"

#include <algorithm>
#include <array>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

static std::string_view trim(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::string_view profiler::dropUnit(std::string_view name) {
  return trim(name.substr(0, name.find('(')));
}

std::string_view profiler::describe(MetricKind kind) {
  constexpr std::array names = {"inclusive", "exclusive", "a property"};
  return names[static_cast<size_t>(kind)];
}

static std::string describeType(const MetricValue &value) {
  if (const auto *vector = std::get_if<std::vector<double>>(&value))
    return "a vector of " + std::to_string(vector->size());
  if (std::holds_alternative<std::string>(value))
    return "text";
  return std::holds_alternative<double>(value) ? "a float" : "an integer";
}

Expected<Metric> Metric::parse(std::string_view name, MetricValue value) {
  using enum MetricKind;
  MetricKind kind = Inclusive;
  for (auto [suffix, marked] : {std::pair("(inc)", Inclusive),
                                {"(exc)", Exclusive},
                                {"(pty)", Property}})
    if (name.ends_with(suffix)) {
      name = trim(name.substr(0, name.rfind('(')));
      kind = marked;
    }
  if (dropUnit(name) == "cpu_time")
    return invalidInput("the metric name 'cpu_time' is reserved");
  if (std::holds_alternative<std::string>(value))
    kind = Property;
  if (std::holds_alternative<std::vector<double>>(value) && kind == Inclusive)
    kind = Exclusive;
  return Metric{std::string(name), kind, std::move(value)};
}

Expected<MetricValue> Metric::addTo(const MetricValue &earlier) const {
  if (describeType(earlier) != describeType(value))
    return invalidInput("type mismatch for metric '", name, "': it was ",
                        describeType(earlier), " in this scope, and is now ",
                        describeType(value));
  MetricValue sum = value;
  if (kind == MetricKind::Property)
    return sum;
  if (auto *real = std::get_if<double>(&sum))
    *real += std::get<double>(earlier);
  if (auto *vector = std::get_if<std::vector<double>>(&sum))
    std::ranges::transform(*vector, std::get<std::vector<double>>(earlier),
                           vector->begin(), std::plus());
  if (auto *whole = std::get_if<int64_t>(&sum);
      whole &&
      __builtin_add_overflow(*whole, std::get<int64_t>(earlier), whole))
    return invalidInput("metric '", name,
                        "' no longer fits in 64 bits; give it as a float");
  return sum;
}
