#include "diagnosis/help.h"

#include "base/embedded.h"
#include "base/text.h"
#include "targets/target.h"

#include <algorithm>
#include <fmt/format.h>
#include <functional>

namespace gm {

EmbeddedFiles embeddedHelp();

namespace {

constexpr std::string_view kKindsStart = "<!-- for ";

std::string_view helpPage(std::string_view check, const Target* target)
{
    const std::string page = fmt::format("help/{}.md", check);
    for (; target != nullptr; target = target->base.get()) {
        if (!target->file(page).empty())
            return target->file(page);
    }
    for (const TargetPtr& builtIn : builtInTargets()) {
        if (!builtIn->file(page).empty())
            return builtIn->file(page);
    }
    return embeddedContent(embeddedHelp(), fmt::format("{}.md", check));
}

std::string paragraphsOf(std::string_view page, const std::function<bool(const std::vector<std::string>&)>& isWanted)
{
    std::string text;
    bool isShown = true;
    for (const std::string& line : split(trimmed(page), '\n')) {
        if (line.starts_with(kKindsStart))
            isShown = isWanted(split(line, ' '));
        else if (isShown)
            text += line + '\n';
        isShown = isShown || trimmed(line).empty();
    }
    return text;
}

} // namespace

std::string helpOn(std::string_view check, const Target* target)
{
    return paragraphsOf(helpPage(check, target), [](const std::vector<std::string>&) { return true; });
}

std::string helpOn(const Finding& finding, const Target* target)
{
    const std::string_view page = finding.help.empty() ? helpPage(finding.check, target) : finding.help.view();
    const auto isOwn = [&](const std::string& kind) { return std::ranges::count(finding.kinds, kind) > 0; };
    bool hasOwn = false;
    paragraphsOf(page, [&](const std::vector<std::string>& kinds) {
        return hasOwn = hasOwn || std::ranges::any_of(kinds, isOwn);
    });
    const std::string own = paragraphsOf(page, [&](const std::vector<std::string>& kinds) {
        return hasOwn ? std::ranges::any_of(kinds, isOwn) : std::ranges::count(kinds, "other") > 0;
    });
    return finding.group.empty() ? own : own + '\n' + helpOn(finding.group, target);
}

} // namespace gm
