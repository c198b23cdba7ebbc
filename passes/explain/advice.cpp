#include "explain/advice.h"

#include "analysis/interface.h"
#include "base/text.h"
#include "checks/check.h"
#include "diagnosis/help.h"

#include <algorithm>

namespace gm {
namespace {

/// The help of a check starts with what its fault means.
std::string meaningOf(const ErrorKind& kind, const Target& target)
{
    const std::string help = kind.checks.empty() ? "" : helpOn(kind.checks.front(), &target);
    std::string meaning(trimmed(help.substr(0, help.find("\n\n"))));
    std::ranges::replace(meaning, '\n', ' ');
    return meaning.empty() ? "" : "It usually means this: " + meaning;
}

std::string shapesToGive(const Analysis& analysis)
{
    std::vector<std::string> inputs;
    std::vector<std::string> options;
    for (const NodeId id : interfaceOf(analysis).inputs) {
        const std::string& name = analysis.main().index[id].name;
        const Shape& shape = analysis.main().facts({id, 0}).shape;
        std::vector<std::string> sizes;
        for (int axis = 0; axis < shape.rank(); ++axis)
            sizes.push_back(shape.dim(axis) >= 0 ? std::to_string(shape.dim(axis))
                                                 : std::string(axis == 0 ? "1" : "SIZE"));
        inputs.push_back(shape.hasRank() ? fmt::format("{} has rank {}, {}", name, shape.rank(), toString(shape))
                                         : name + " has no known rank");
        if (!shape.isFullyKnown())
            options.push_back(fmt::format("--input-shape {}={}", name, shape.hasRank() ? join(sizes, ",") : "SIZES"));
    }
    return options.empty() ? "" : fmt::format("Inputs: {}. Give {}.", join(inputs, "; "), join(options, " "));
}

std::string withoutCause(const Analysis& analysis, const Explanation& explanation)
{
    if (explanation.node == kNoNode)
        return "The message names no node of this model, and matches none of its faults. It may be about another file.";
    return fmt::format("The message names {}, but it is none that GraphMedic knows, and no cause was found. `check` "
                       "lists the model's faults; if there are none, look at what is fed.",
                       analysis.graph(explanation.graph).index[explanation.node].name);
}

} // namespace

bool leadsToCheck(const ErrorKind& kind, CheckProperty property)
{
    return std::ranges::any_of(kind.checks, [&](const std::string& check) { return checkIs(check, property); });
}

std::string adviceFor(const Analysis& analysis, const Explanation& explanation, const ErrorKind* kind)
{
    if (kind == nullptr)
        return explanation.causes.empty() ? withoutCause(analysis, explanation) : "";
    std::vector<std::string> sentences;
    if (explanation.causes.empty())
        sentences = {"No cause was found in this model.",
                     kind->advice.empty() ? meaningOf(*kind, analysis.target()) : kind->advice};
    else if (explanation.causes.front().repairs.empty())
        sentences = {kind->advice};
    if (kind->needsFixedShapes)
        sentences.push_back(shapesToGive(analysis));
    if (leadsToCheck(*kind, CheckProperty::AboutVersion) &&
        (explanation.causes.empty() || explanation.target != analysis.target().name))
        sentences.emplace_back(
            "If your TensorFlow is none of the targets, `graphmedic targets --add NAME --python PATH` "
            "makes one of it.");
    std::erase(sentences, "");
    return join(sentences, " ");
}

} // namespace gm
