//===- Formats.cpp - Profiles as Hatchet and Chrome read them -------------===//

#include "tilewright/runtime/profiler/internal/JsonWriter.h"
#include "tilewright/runtime/profiler/internal/Profile.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unistd.h>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

/// Rises when a reader of the last version would misread a file.
static constexpr int64_t formatVersion = 1;

static void writeVersion(JsonWriter &json) {
  json.key("tilewright").object([&] {
    json.key("version").write(formatVersion);
  });
}

static std::string getType(const Device &device) {
  std::string type = device.target.kind;
  std::ranges::transform(type, type.begin(), toupper);
  return type;
}

//===----------------------------------------------------------------------===//
// Hatchet
//===----------------------------------------------------------------------===//

namespace {
class TreeWriter {
public:
  TreeWriter(const Profile &profile, JsonWriter &json) : json(json) {
    for (const auto &[name, kind] : profile.metricKinds)
      if (kind == MetricKind::Inclusive)
        inclusive.insert(name);
    gather(profile.getRoot(), /*isWorkStated=*/false);
    // Hatchet sums the metrics that the root has.
    for (const std::string &name : inclusive)
      metrics[&profile.getRoot()].try_emplace(name, int64_t{0});
  }

  void write(const Node &node);

private:
  using Metrics = std::map<std::string, MetricValue>;

  void gather(const Node &node, bool isWorkStated);
  void addTotal(Metrics &own, const std::string &name, double amount);
  void writeChildren(const Node &node, bool asides);

  JsonWriter &json;
  std::set<std::string> inclusive;
  std::unordered_map<const Node *, Metrics> metrics;
};
} // namespace

void TreeWriter::addTotal(Metrics &own, const std::string &name,
                          double amount) {
  inclusive.insert(name);
  // A scope may share its name with a kernel, and so its node.
  MetricValue &value = own[name];
  if (const auto *whole = std::get_if<int64_t>(&value))
    amount += static_cast<double>(*whole);
  if (const auto *real = std::get_if<double>(&value))
    amount += *real;
  if (std::abs(amount) < 0x1p63 && amount == std::trunc(amount))
    value = static_cast<int64_t>(amount);
  else
    value = amount;
}

static bool statesWork(const Node &node) {
  return std::ranges::any_of(node.metrics, [](const auto &metric) {
    std::string_view name = dropUnit(metric.first);
    return name == "bytes" || name.starts_with("flops");
  });
}

void TreeWriter::gather(const Node &node, bool isWorkStated) {
  Metrics &own = metrics[&node] = node.metrics;
  for (const auto &[name, amount] : node.totals)
    addTotal(own, name, amount);
  if (node.cpuNanoseconds)
    own["cpu_time (ns)"] = *node.cpuNanoseconds;
  if (node.device) {
    addTotal(own, "count", static_cast<double>(node.launches));
    addTotal(own, "time (ns)", static_cast<double>(node.nanoseconds));
    own["device_type"] = getType(*node.device);
    own["device_id"] = std::to_string(node.device->number);
  }
  // A scope that states its work has included that of its kernels.
  isWorkStated |= statesWork(node);
  auto addCounted = [&](const std::string &name, double amount) {
    if (amount != 0 && !isWorkStated)
      addTotal(own, name, amount);
  };
  for (size_t index = 0; index < node.counted.flops.size(); ++index) {
    addCounted("flops" + std::to_string(8 << index), node.counted.flops[index]);
    addCounted("flops", node.counted.flops[index]);
  }
  addCounted("bytes", node.counted.bytes);
  for (const Node *child : node.children)
    gather(*child, isWorkStated);
}

static void writeValue(JsonWriter &json, const std::vector<double> &vector) {
  json.array([&] {
    for (double element : vector)
      json.write(element);
  });
}

static void writeValue(JsonWriter &json, const auto &value) {
  json.write(value);
}

/// Hatchet skips asides, so the tree that it sees has Proton's shape.
static bool isAside(const Node *node) {
  return node->isAside && node->children.empty() && !node->device;
}

void TreeWriter::writeChildren(const Node &node, bool asides) {
  json.key(asides ? "asides" : "children").array([&] {
    for (const Node *child : node.children)
      if (isAside(child) == asides)
        write(*child);
  });
}

void TreeWriter::write(const Node &node) {
  json.object([&] {
    if (!node.parent)
      writeVersion(json);
    json.key("frame").object([&] {
      json.key("name").write(node.name);
      json.key("type").write("function");
    });
    json.key("metrics").object([&] {
      for (const auto &[name, value] : metrics[&node]) {
        json.key(name);
        std::visit([&](const auto &held) { writeValue(json, held); }, value);
      }
    });
    if (std::ranges::any_of(node.children, isAside))
      writeChildren(node, /*asides=*/true);
    writeChildren(node, /*asides=*/false);
  });
}

static void writeDevice(JsonWriter &json, const Device &device) {
  DeviceProperties properties;
  if (Expected<Driver *> driver = findDriver(device.target.kind))
    if (auto found = (*driver)->getProperties(device.target, device.number))
      properties = *found;
  std::string_view architecture = properties.architecture.empty()
                                      ? device.target.architecture
                                      : properties.architecture;
  if (architecture.starts_with("sm_"))
    architecture.remove_prefix(3);
  json.key(std::to_string(device.number)).object([&] {
    json.key("arch").write(architecture.empty() ? properties.name
                                                : architecture);
    json.key("num_sms").write(properties.computeUnits);
    json.key("clock_rate").write(properties.details["sm_clock_rate"]);
    json.key("memory_clock_rate").write(properties.details["mem_clock_rate"]);
    json.key("bus_width").write(properties.details["mem_bus_width"]);
    json.key("name").write(properties.name);
    json.key("target").write(device.target.str());
    if (device.target.kind == "cpu")
      json.key("machine").write(Target().getIdentity());
  });
}

std::string profiler::writeHatchet(const Profile &profile) {
  std::map<std::string, std::vector<const Device *>> devices;
  for (const Device &device : profile.devices)
    devices[getType(device)].push_back(&device);
  JsonWriter json;
  json.array([&] {
    TreeWriter(profile, json).write(profile.getRoot());
    json.object([&] {
      for (const auto &[type, alike] : devices)
        json.key(type).object([&] {
          for (const Device *device : alike)
            writeDevice(json, *device);
        });
    });
  });
  return json.finish();
}

//===----------------------------------------------------------------------===//
// Chrome's trace
//===----------------------------------------------------------------------===//

static void writePath(JsonWriter &json, const Node &node) {
  if (node.parent)
    writePath(json, *node.parent);
  json.write(node.name);
}

std::string profiler::writeChromeTrace(const Profile &profile) {
  JsonWriter json;
  // Streams are numbered from here, which keeps them apart from threads.
  constexpr int64_t firstStream = 1'000'000;
  std::map<std::pair<const Device *, uintptr_t>, int64_t> streams;
  int64_t process = getpid();
  auto writeSpan = [&](const Span &span) {
    auto lane = static_cast<int64_t>(span.lane);
    if (span.isOnGpu)
      lane = firstStream +
             streams.try_emplace({span.node->device, span.lane}, streams.size())
                 .first->second;
    json.key("name").write(span.node->name);
    json.key("cat").write(span.isLaunch ? "kernel" : "scope");
    json.key("ph").write("X");
    json.key("ts").write(static_cast<double>(span.start - profile.startTime) /
                         1e3);
    json.key("dur").write(static_cast<double>(span.nanoseconds) / 1e3);
    json.key("pid").write(process);
    json.key("tid").write(lane);
    json.key("args").object([&] {
      json.key("call_stack").array([&] { writePath(json, *span.node); });
    });
  };
  json.object([&] {
    writeVersion(json);
    json.key("displayTimeUnit").write("ns");
    json.key("traceEvents").array([&] {
      for (bool launches : {false, true})
        for (const Span &span : profile.trace)
          if (span.isLaunch == launches)
            json.object([&] { writeSpan(span); });
    });
  });
  return json.finish();
}
