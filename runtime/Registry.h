//===- Registry.h - Named plug-ins ------------------------------*- C++ -*-===//

#ifndef TILEWRIGHT_RUNTIME_REGISTRY_H
#define TILEWRIGHT_RUNTIME_REGISTRY_H

#include "tilewright/runtime/Status.h"

#include <atomic>
#include <string_view>
#include <vector>

namespace tilewright::runtime {

/// An append-only list of objects with a `getName`. It takes no lock that a
/// `fork` could inherit, and frees nothing that a running thread could miss.
template <typename T>
class Registry {
public:
  /// Does nothing if the name is taken.
  void add(std::unique_ptr<T> item) {
    auto added = std::make_unique<Node>(std::move(item));
    for (std::atomic<Node *> *link = &head;;) {
      Node *node = nullptr;
      if (link->compare_exchange_strong(node, added.get())) {
        (void)added.release(); // NOLINT(bugprone-unused-return-value)
        return;
      }
      if (node->item->getName() == added->item->getName())
        return;
      link = &node->next;
    }
  }

  std::vector<T *> getAll() const {
    std::vector<T *> items;
    for (Node *node = head; node; node = node->next)
      items.push_back(node->item.get());
    return items;
  }

  /// `noun` says in an error what was sought.
  Expected<T *> find(std::string_view name, std::string_view noun) const {
    std::string known;
    for (T *item : getAll()) {
      std::string_view itemName = item->getName();
      if (itemName == name)
        return item;
      known.append(known.empty() ? "" : ", ").append(itemName);
    }
    return makeError(ErrorKind::Unsupported, "no ", noun, " for target '", name,
                     "'; available: ", known.empty() ? "none" : known);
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
