//===- Registry.h - Back ends and drivers by name ---------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_REGISTRY_H
#define TILEWRIGHT_RUNTIME_REGISTRY_H

#include "tilewright/runtime/Plugin.h"

#include <atomic>
#include <string_view>
#include <vector>

namespace tilewright::runtime {

/// An append-only list of objects with a `getName`. It takes no lock that a
/// `fork` could inherit, and frees nothing that a running thread could miss.
template <typename T>
class Registry {
public:
  /// Returns what has the name, which is not `item` if the name was taken.
  T *add(std::unique_ptr<T> item) {
    auto added = std::make_unique<Node>(std::move(item));
    for (std::atomic<Node *> *link = &head;;) {
      Node *node = nullptr;
      if (link->compare_exchange_strong(node, added.get()))
        return added.release()->item.get();
      if (node->item->getName() == added->item->getName())
        return node->item.get();
      link = &node->next;
    }
  }

  std::vector<T *> getAll() const {
    std::vector<T *> items;
    for (Node *node = head; node; node = node->next)
      items.push_back(node->item.get());
    return items;
  }

  T *lookup(std::string_view name) const {
    for (Node *node = head; node; node = node->next)
      if (std::string_view(node->item->getName()) == name)
        return node->item.get();
    return nullptr;
  }

  /// Falls back on the `part` of a plug-in. `noun` says in an error what was
  /// sought.
  Expected<T *> find(std::string_view name, std::string_view part,
                     std::string_view noun) {
    if (T *item = lookup(name))
      return item;
    if (const Plugin *plugin = Plugin::find(name)) {
      Expected<std::unique_ptr<T>> item = plugin->create<T>(part);
      return item ? Expected<T *>(add(std::move(*item))) : item.getError();
    }
    std::string known;
    for (const std::string &other : getNames())
      known.append(known.empty() ? "" : ", ").append(other);
    return makeError(ErrorKind::Unsupported, "no ", noun, " for target '", name,
                     "'; available: ", known.empty() ? "none" : known);
  }

  /// With those of the plug-ins that have not been loaded.
  std::vector<std::string> getNames() const {
    std::vector<std::string> names;
    for (T *item : getAll())
      names.emplace_back(item->getName());
    for (const Plugin *plugin : Plugin::findAll())
      if (!lookup(plugin->getName()))
        names.push_back(plugin->getName());
    return names;
  }

private:
  struct Node {
    explicit Node(std::unique_ptr<T> item) : item(std::move(item)) {}
    std::unique_ptr<T> item;
    std::atomic<Node *> next = nullptr;
  };
  std::atomic<Node *> head = nullptr;
};

} // namespace tilewright::runtime

#endif // TILEWRIGHT_RUNTIME_REGISTRY_H
