#include "targets/target.h"

#include "base/embedded.h"
#include "base/text.h"
#include "targets/op_catalog.h"

#include <array>

namespace gm {

EmbeddedFiles embeddedSignatures();

const OpSignature* Target::findOp(std::string_view op) const
{
    return ops->find(op);
}

std::span<const Target> targets()
{
    static const OpCatalog ops110(embeddedContent(embeddedSignatures(), "tf-1.10.pb"));
    static const OpCatalog ops114(embeddedContent(embeddedSignatures(), "tf-1.14.pb"));
    static const OpCatalog ops218(embeddedContent(embeddedSignatures(), "tf-2.18.pb"));
    static const auto all = std::to_array<Target>({
        {.name = "tf-1.10", .title = "TensorFlow 1.10", .graphVersion = 26, .isTensorFlow1 = true, .ops = &ops110},
        {.name = "tf-1.14", .title = "TensorFlow 1.14", .graphVersion = 38, .isTensorFlow1 = true, .ops = &ops114},
        {.name = "tf-2.18", .title = "TensorFlow 2.18", .graphVersion = 1994, .ops = &ops218},
    });
    return all;
}

Result<const Target*> findTarget(std::string_view name)
{
    std::vector<std::string> names;
    for (const Target& target : targets()) {
        if (target.name == name)
            return &target;
        names.emplace_back(target.name);
    }
    return fail("There is no target \"{}\". The targets are {}.", name, join(names));
}

const Target& defaultTarget()
{
    return **findTarget("tf-2.18");
}

const OpSignature* findOpInAnyTarget(std::string_view op)
{
    const std::span<const Target> all = targets();
    for (auto target = all.rbegin(); target != all.rend(); ++target) {
        if (const OpSignature* signature = target->findOp(op))
            return signature;
    }
    return nullptr;
}

} // namespace gm
