#include "targets/target_registry.h"

#include "base/text.h"
#include "base/write_plan.h"

namespace gm {
namespace fs = std::filesystem;
namespace {

constexpr const char* kFileExtension = ".target";

TargetPtr findBuiltIn(const std::string& name)
{
    return valueOr(findBy(builtInTargets(), name, &Target::name));
}

} // namespace

std::vector<std::string> TargetRegistry::namesInFolder() const
{
    std::set<std::string> names;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(m_folder, ignored)) {
        const fs::path name = entry.is_directory(ignored) ? entry.path().filename() : entry.path().stem();
        if (pathOf(name) == entry.path())
            names.insert(name);
    }
    return {names.begin(), names.end()};
}

fs::path TargetRegistry::pathOf(const std::string& name) const
{
    std::error_code ignored;
    if (m_folder.empty() || !isPlainFileName(name))
        return {};
    if (fs::is_directory(m_folder / name, ignored))
        return m_folder / name;
    const fs::path file = m_folder / (name + kFileExtension);
    return fs::exists(file, ignored) ? file : "";
}

Result<TargetPtr> TargetRegistry::read(const std::string& name) const
{
    const std::scoped_lock lock(m_mutex);
    if (const auto known = m_read.find(name); known != m_read.end())
        return known->second;
    const fs::path path = pathOf(name);
    return m_read[name] =
               (path.filename() == name ? readTargetFiles(path) : readTargetFile(path))
                   .and_then([&](TargetFiles files) { return readTarget(name, std::move(files), findBuiltIn); })
                   .map_error([&](const Error& error) {
                       return Error{fmt::format("{} cannot be used: {}.", path.string(), error.message)};
                   });
}

Result<TargetPtr> TargetRegistry::find(const std::string& name) const
{
    if (TargetPtr builtIn = findBuiltIn(name))
        return builtIn;
    if (!pathOf(name).empty())
        return read(name);

    return fail("There is no target \"{}\". The targets are {}.", name, join(mapped(all(), &Target::name)));
}

std::vector<TargetPtr> TargetRegistry::all() const
{
    std::vector<TargetPtr> targets = builtInTargets();
    for (const std::string& name : namesInFolder()) {
        if (const Result<TargetPtr> own = findBuiltIn(name) ? fail("") : read(name))
            targets.push_back(*own);
    }
    std::erase_if(targets, [](const TargetPtr& target) { return !target->choices.empty(); });
    return targets;
}

std::vector<std::string> TargetRegistry::problems() const
{
    std::vector<std::string> sentences;
    for (const std::string& name : namesInFolder()) {
        if (findBuiltIn(name))
            sentences.push_back(fmt::format("{} is left out: a built-in target has that name.", pathOf(name).string()));
        else if (const Result<TargetPtr> own = read(name); !own)
            sentences.push_back(own.error().message);
    }
    return sentences;
}

Result<TargetPtr> TargetRegistry::add(const std::string& name, const TargetFiles& files) const
{
    if (!isPlainFileName(name))
        return fail("A target's name is made of letters, digits, '.', '-' and '_'.");
    if (findBuiltIn(name) || !pathOf(name).empty())
        return fail("There is a target \"{}\" already. Choose another name.", name);
    std::error_code ignored;
    fs::create_directories(m_folder, ignored);
    WritePlan plan;
    plan.makeFolder(m_folder / name);
    for (const auto& [path, content] : files)
        plan.write(m_folder / name / path, WritePlan::writerOf(Rope(content)));
    return plan.commit().and_then([&] { return read(name); });
}

} // namespace gm
