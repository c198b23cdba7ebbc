#include "targets/user_targets.h"

#include "base/system.h"
#include "base/text.h"
#include "base/write_plan.h"
#include "tensorflow/op_def_codec.h"
#include "tensorflow/wire.h"

#include <algorithm>

namespace gm {
namespace {

constexpr std::string_view kHeader = "graphmedic-target 1";
constexpr std::string_view kExtension = ".target";

} // namespace

UserTarget::UserTarget(std::string name, const std::string& version, int graphVersion, Bytes opList)
    : m_name(std::move(name)), m_title(fmt::format("TensorFlow {} ({})", version, m_name)), m_opList(std::move(opList)),
      m_ops(m_opList.view()), m_target{.name = m_name,
                                       .title = m_title,
                                       .graphVersion = graphVersion,
                                       .isTensorFlow1 = version.starts_with("1."),
                                       .ops = &m_ops}
{
}

Result<std::unique_ptr<UserTarget>> UserTarget::load(const std::filesystem::path& file)
{
    const Result<FileContent> content = readFile(file);
    std::string_view rest = content ? content->bytes.view() : "";
    std::vector<std::string> lines;
    for (std::size_t end = rest.find('\n'); lines.size() < 3 && end != std::string_view::npos; end = rest.find('\n')) {
        lines.emplace_back(rest.substr(0, end));
        rest.remove_prefix(end + 1);
    }
    if (lines.size() < 3 || lines[0] != kHeader || rest.empty())
        return fail("{} is no target that this version can read.", file.string());
    try {
        // The catalog decodes on first use, when it is too late to refuse.
        for (const wire::Field& op : wire::Fields(rest))
            decodeOpDef(content->bytes.share(op.bytes()));
    } catch (const wire::Malformed& damage) {
        return fail("{} is damaged: {}.", file.string(), damage.what());
    }
    return std::make_unique<UserTarget>(file.stem().string(), lines[1],
                                        static_cast<int>(parseInteger(lines[2]).value_or(0)),
                                        content->bytes.share(rest));
}

std::vector<std::filesystem::path> userTargetFiles()
{
    return filesIn(configurationFolder() / "targets", kExtension);
}

Result<const Target*> addUserTarget(const std::string& name, std::string_view description)
{
    if (!isPlainFileName(name))
        return fail("A target's name is made of letters, digits, '.', '-' and '_'.");
    if (findTarget(name))
        return fail("There is a target \"{}\" already. Choose another name.", name);
    const std::filesystem::path file = configurationFolder() / "targets" / (name + std::string(kExtension));
    std::error_code ignored;
    std::filesystem::create_directories(file.parent_path(), ignored);
    return replaceFile(file, fmt::format("{}\n{}", kHeader, description)).and_then([&] {
        return registerTarget(file);
    });
}

} // namespace gm
