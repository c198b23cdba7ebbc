#include "targets/target.h"

#include "base/embedded.h"
#include "base/text.h"
#include "model/layer.h"
#include "targets/user_targets.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace gm {

EmbeddedFiles embeddedSignatures();

namespace {

std::span<const Target> builtInTargets()
{
    static const OpCatalog ops110(embeddedContent(embeddedSignatures(), "tf-1.10.pb"));
    static const OpCatalog ops114(embeddedContent(embeddedSignatures(), "tf-1.14.pb"));
    static const OpCatalog ops218(embeddedContent(embeddedSignatures(), "tf-2.18.pb"));
    static const auto all = std::to_array<Target>({
        {.name = "tf-1.10", .title = "TensorFlow 1.10", .graphVersion = 26, .isTensorFlow1 = true, .ops = &ops110},
        {.name = "tf-1.14", .title = "TensorFlow 1.14", .graphVersion = 38, .isTensorFlow1 = true, .ops = &ops114},
        {.name = "tf-2.18", .title = "TensorFlow 2.18", .graphVersion = 1994, .ops = &ops218},
        // It has TensorFlow 1 parse the file and compute the constants.
        {.name = "mo-2020.1",
         .title = "Model Optimizer 2020.1",
         .graphVersion = 38,
         .isTensorFlow1 = true,
         .isConverter = true,
         .ops = &ops114},
        {.name = "openvino",
         .title = "OpenVINO 2026.4",
         .dialect = Dialect::OpenVino,
         .graphVersion = 11,
         .oldestIr = 10,
         .newestOpset = 17},
        {.name = "myriad-2020.1",
         .title = "MYRIAD 2020.1",
         .dialect = Dialect::OpenVino,
         .graphVersion = 10,
         .oldestIr = 2,
         .newestOpset = 1,
         .myriad = MyriadRelease::Of2020,
         .caveat = "by rules from its compiler, which was not run on a device"},
        {.name = "myriad-2022.3",
         .title = "MYRIAD 2022.3",
         .dialect = Dialect::OpenVino,
         .graphVersion = 11,
         .oldestIr = 10,
         .newestOpset = 10,
         .myriad = MyriadRelease::Of2022,
         .caveat = "by the published rules, which were not measured"},
    });
    return all;
}

/// It only grows, and never moves what it has, so that workers can read it without a lock.
class Registry {
public:
    Registry() : m_count(builtInTargets().size())
    {
        std::ranges::copy(builtInTargets(), m_targets.begin());
        for (const std::filesystem::path& file : userTargetFiles())
            static_cast<void>(add(file));
    }

    std::span<const Target> all() const { return std::span(m_targets).first(m_count); }

    Result<const Target*> add(const std::filesystem::path& file)
    {
        const std::scoped_lock lock(m_mutex);
        Result<std::unique_ptr<UserTarget>> loaded =
            m_count < m_targets.size() ? UserTarget::load(file) : fail("There are too many targets.");
        if (!loaded)
            return failure(loaded);
        m_targets[m_count] = m_owners.emplace_back(*std::move(loaded))->target();
        return &m_targets[m_count++];
    }

private:
    std::array<Target, 64> m_targets;
    std::atomic<std::size_t> m_count;
    std::vector<std::unique_ptr<UserTarget>> m_owners;
    std::mutex m_mutex;
};

Registry& registry()
{
    static Registry instance;
    return instance;
}

} // namespace

const OpSignature* Target::findOp(std::string_view op) const
{
    return ops != nullptr ? ops->find(op) : nullptr;
}

std::span<const Target> targets()
{
    return registry().all();
}

Result<const Target*> registerTarget(const std::filesystem::path& file)
{
    return registry().add(file);
}

Result<const Target*> findTarget(std::string_view name)
{
    if (const auto found = std::ranges::find(targets(), name, &Target::name); found != targets().end())
        return &*found;
    if (name == eitherMyriad().name)
        return &eitherMyriad();
    for (const std::filesystem::path& file : userTargetFiles()) {
        if (file.stem() == name)
            return registerTarget(file);
    }
    std::vector<std::string> names;
    for (const Target& target : targets())
        names.emplace_back(target.name);
    return fail("There is no target \"{}\". The targets are {}.", name, join(names));
}

const Target& eitherMyriad()
{
    static const Target either{.name = "myriad",
                               .title = "MYRIAD 2020.1 if that reads the file's IR version and opsets, else 2022.3",
                               .dialect = Dialect::OpenVino,
                               .myriad = MyriadRelease::Either};
    return either;
}

const Target& targetFor(const Snapshot& snapshot, const Target& asked)
{
    if (asked.dialect != snapshot.dialect)
        return defaultTarget(snapshot.dialect);
    if (asked.myriad != MyriadRelease::Either)
        return asked; // NOLINT(bugprone-return-const-ref-from-parameter): targets live as long as the program
    const Target& older = *findTarget("myriad-2020.1").value();
    bool isRead = snapshot.versions.producer <= older.graphVersion;
    for (const GraphId graph : snapshot.graphIds()) {
        const NodeTable& layers = snapshot.graphs[graph]->nodes;
        for (const NodeId id : layers.ids())
            isRead = isRead && layer::opsetOf(layers[id]) <= older.newestOpset;
    }
    return isRead ? older : *findTarget("myriad-2022.3").value();
}

const Target& defaultTarget(Dialect dialect)
{
    return **findTarget(dialect == Dialect::OpenVino ? "openvino" : "tf-2.18");
}

const OpSignature* findOpInAnyTarget(std::string_view op)
{
    for (const std::string_view name : {"tf-2.18", "tf-1.14", "tf-1.10"}) {
        if (const OpSignature* signature = (*findTarget(name))->findOp(op))
            return signature;
    }
    return nullptr;
}

} // namespace gm
