//===- Scopes.cpp - What each thread is doing -----------------------------===//

#include "tilewright/runtime/profiler/internal/Recorder.h"

#include <algorithm>

using namespace tilewright::runtime;
using namespace tilewright::runtime::profiler;

static bool isOff() { return !Recorder::get().hasProfiles; }

/// The innermost scope's node; null if the profile has no use for it. Among
/// call stacks, a scope shows only to hold what it has measured.
static Node *locateScope(const Position &here, OpenProfile &profile,
                         bool hasMetrics) {
  const OpenScope &scope = here.thread.scopes.back();
  if (profile.id >= scope.firstBlind)
    return nullptr;
  if (!profile.options.usesCallStack || scope.kind == ScopeKind::Phase)
    return &here.locate(profile);
  return hasMetrics ? &profile.getChild(here.locate(profile), scope.name)
                    : nullptr;
}

/// To the innermost scope, in every active profile or in none.
static Status addMetrics(const Position &here,
                         std::span<const Metric> metrics) {
  std::vector<std::pair<Profile *, Node *>> targets;
  for (const auto &profile : here.recorder.getActive())
    if (Node *node = locateScope(here, *profile, !metrics.empty())) {
      if (Status status = profile->check(*node, metrics); status.failed())
        return status.at("scope '" + here.thread.scopes.back().name + "'");
      targets.emplace_back(profile.get(), node);
    }
  for (auto [profile, node] : targets)
    profile->add(*node, metrics);
  return {};
}

static void closeInnermost(const Position &here, int64_t end) {
  const OpenScope &scope = here.thread.scopes.back();
  bool isTimed = scope.kind != ScopeKind::Plain;
  for (const auto &profile : here.recorder.getActive()) {
    bool matters = isTimed || profile->options.traces;
    Node *node = matters ? locateScope(here, *profile, isTimed) : nullptr;
    Span span = {node, scope.start, end - scope.start, here.thread.number};
    if (node && isTimed)
      profile->addTimedScope(*node, span);
    else if (node)
      profile->addToTrace(span);
  }
  here.thread.scopes.pop_back();
}

Status profiler::enterScope(std::string name, uint64_t key, ScopeKind kind,
                            std::span<const Metric> metrics) {
  if (isOff())
    return {};
  Position here(!metrics.empty() || kind == ScopeKind::Phase);
  here.thread.scopes.push_back(
      {std::move(name), key, kind, now(), here.recorder.nextId});
  Status status = addMetrics(here, metrics);
  if (status.failed())
    here.thread.scopes.pop_back();
  return status;
}

Expected<std::optional<uint64_t>>
profiler::exitScope(std::string_view name, std::span<const Metric> metrics) {
  if (isOff())
    return std::nullopt;
  int64_t end = now();
  Position here;
  if (here.thread.scopes.empty())
    return invalidInput("scope mismatch: cannot exit ",
                        name.empty() ? "a scope"
                                     : "'" + std::string(name) + "'",
                        ", since none is open on this thread");
  const OpenScope &scope = here.thread.scopes.back();
  if (!name.empty() && name != scope.name)
    return invalidInput("Scope name mismatch: cannot exit '", name,
                        "', since the innermost scope is '", scope.name, "'");
  if (!metrics.empty())
    TILEWRIGHT_RETURN_IF_FAILED(addMetrics(here, metrics));
  uint64_t key = scope.key;
  closeInnermost(here, end);
  return key;
}

Status profiler::exitScopesThrough(uint64_t key) {
  if (isOff())
    return {};
  int64_t end = now();
  Position here;
  std::vector<OpenScope> &scopes = here.thread.scopes;
  auto found =
      std::ranges::find(scopes.rbegin(), scopes.rend(), key, &OpenScope::key);
  if (found == scopes.rend())
    return {};
  Status status;
  if (found != scopes.rbegin())
    status = invalidInput("scope mismatch: '", found->name, "' ended while '",
                          scopes.back().name, "' was open inside it");
  for (size_t outer = scopes.rend() - found - 1; scopes.size() > outer;)
    closeInnermost(here, end);
  return status;
}

Expected<size_t> profiler::getDepth(ProfileId id) {
  Position here;
  Expected<OpenProfile *> profile = here.recorder.find(id);
  if (!profile)
    return profile.getError();
  size_t depth = 0;
  here.forEachName(**profile, [&](std::string_view) { ++depth; });
  return depth;
}

template <typename T>
static void push(std::vector<T> ThreadContext::*stack, T value) {
  if (!isOff())
    (Position(/*needsCallStack=*/false).thread.*stack)
        .push_back(std::move(value));
}

template <typename T>
static void pop(std::vector<T> ThreadContext::*stack) {
  if (isOff())
    return;
  if (Position here(/*needsCallStack=*/false); !(here.thread.*stack).empty())
    (here.thread.*stack).pop_back();
}

void profiler::enterState(std::string name) {
  push(&ThreadContext::states, std::move(name));
}
void profiler::exitState() { pop(&ThreadContext::states); }

void profiler::pushLabel(Label label) {
  push(&ThreadContext::labels, std::optional(std::move(label)));
}
void profiler::popLabel() { pop(&ThreadContext::labels); }

void profiler::recordAside(std::string_view name, int64_t start) {
  if (isOff())
    return;
  int64_t end = now();
  Position here;
  for (const auto &profile : here.recorder.getActive()) {
    Node &node = profile->getChild(here.locate(*profile), name);
    node.isAside = true;
    profile->addTimedScope(node,
                           {&node, start, end - start, here.thread.number});
  }
}
