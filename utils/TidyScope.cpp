//===- TidyScope.cpp - Keeps clang-tidy out of system headers -------------===//
//
// A plug-in for `utils/lint`. clang-tidy reports nothing in system headers, yet
// some checks walk all of MLIR's, which takes several times as long as the
// rest.
//
//===----------------------------------------------------------------------===//

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {
class ScopeConsumer : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> ours;
    // `decls()` would read the whole precompiled header.
    for (Decl *decl : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(decl->getLocation()))
        ours.push_back(decl);
    context.setTraversalScope(ours);
  }
};

class ScopeAction : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<ScopeConsumer>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};
} // namespace

static FrontendPluginRegistry::Add<ScopeAction>
    registration("tilewright-scope", "Visit only the project's declarations");
