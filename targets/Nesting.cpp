//===- Nesting.cpp - Keeping deep IR from overflowing the stack -----------===//

#include "tilewright/targets/Nesting.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

#include <pthread.h>

using namespace llvm;
using namespace tilewright;

static bool isNameCharacter(char c) {
  return isAlnum(c) || StringRef("_$.-").contains(c);
}

/// The length of the comment, string, alias, word or symbol that starts `text`.
static size_t getTokenLength(StringRef text) {
  if (text.starts_with("//"))
    return text.find_first_of("\n\r");
  if (text.starts_with("->"))
    return 2;
  if (text.starts_with("\"")) {
    size_t end = 1;
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (text[0] == '#' || text[0] == '!')
    return text.find_if_not(isNameCharacter, 1);
  return std::max<size_t>(
      1, text.find_if_not([](char c) { return isAlnum(c) || c == '_'; }));
}

runtime::Status tilewright::checkNesting(StringRef text) {
  // The depth inside each open bracket. The parser also recurses on each
  // operator of an affine expression, so those count as levels.
  struct Bracket {
    char closer;
    unsigned depth;
    bool isAffine;
  };
  SmallVector<Bracket> open = {{'\0', 0, false}};
  DenseMap<StringRef, unsigned> aliasDepths;
  StringRef defining, previous;

  for (StringRef rest = text.ltrim(); !rest.empty(); rest = rest.ltrim()) {
    StringRef token = rest.take_front(getTokenLength(rest));
    rest = rest.drop_front(token.size());
    if (token.starts_with("//"))
      continue;
    Bracket &inner = open.back();
    unsigned depth = inner.depth;
    if (size_t kind = StringRef("([{<").find(token[0]); kind != StringRef::npos)
      open.push_back({")]}>"[kind], ++depth,
                      inner.isAffine || previous.starts_with("affine_")});
    else if (token[0] == inner.closer && open.size() > 1)
      open.pop_back();
    else if (inner.isAffine &&
             is_contained<StringRef>(
                 {"+", "-", "*", "mod", "floordiv", "ceildiv"}, token))
      depth = ++inner.depth;
    else if (token == "=" && open.size() == 1)
      defining = previous;
    else
      depth += aliasDepths.lookup(token);
    previous = token;

    // A definition has no terminator, but an op's regions are no part of it.
    if (open.size() == 1 && (token == "func" || token == "module"))
      defining = {};
    if (defining.starts_with("#") || defining.starts_with("!"))
      aliasDepths[defining] = std::max(aliasDepths.lookup(defining), depth);
    if (depth > maxNesting) {
      StringRef before = text.take_front(token.data() - text.data());
      return runtime::invalidInput(
          before.count('\n') + 1, ":", before.size() - before.rfind('\n'),
          ": error: IR may nest at most ", maxNesting, " deep");
    }
  }
  return {};
}

void tilewright::runWithLargeStack(function_ref<void()> task) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{256} << 20);
  auto trampoline = [](void *task) -> void * {
    (*static_cast<function_ref<void()> *>(task))();
    return nullptr;
  };
  // llvm::thread aborts where the address space is limited; this falls back.
  if (pthread_t thread;
      pthread_create(&thread, &attributes, trampoline, &task) == 0)
    pthread_join(thread, nullptr);
  else
    task();
  pthread_attr_destroy(&attributes);
}
