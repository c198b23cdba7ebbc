#include "deploy/isolate/anonymize.h"

#include "base/text.h"
#include "deploy/isolate/private_values.h"
#include "deploy/isolate/stripping.h"
#include "model/layer.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

class Anonymizer {
public:
    Anonymizer(AnalysisPtr part, const KeepIfFailing& keepIfFailing, std::shared_ptr<const TemporaryFolder> folder)
        : m_part(std::move(part)), m_keepIfFailing(keepIfFailing), m_folder(std::move(folder))
    {
    }

    std::vector<std::string> run()
    {
        using Kind = PrivateValue::Kind;
        // First, so that what is kept is listed under the names that the file has.
        std::vector<std::string> lines{replaceNames()};
        const std::vector<PrivateValue> values = privateValuesOf(*m_part);
        const auto ofKind = [&](Kind kind) {
            std::vector<PrivateValue> chosen;
            std::ranges::copy_if(values, std::back_inserter(chosen),
                                 [&](const PrivateValue& value) { return value.kind == kind; });
            return chosen;
        };
        replaceBlobs(values);
        for (const Kind kind : {Kind::Weight, Kind::Text, Kind::Scalar}) {
            m_runsLeft = kMostRuns;
            replace(ofKind(kind));
        }
        lines.push_back(account(ofKind(Kind::Weight), "weights", "noise"));
        lines.push_back(account(ofKind(Kind::Scalar), "float scalars", "noise"));
        lines.push_back(account(ofKind(Kind::Text), "strings", "numerals"));
        if (const std::vector<std::string> indices = keptAmong(ofKind(Kind::Index)); !indices.empty())
            lines.push_back(fmt::format("These constants of a few integers, mostly sizes and axes, are the ORIGINAL "
                                        "ones: {}.",
                                        join(indices)));
        lines.emplace_back("The ops stay, with their shapes, modes and numeric attributes, and so do constants of only "
                           "zeros or only ones.");
        std::erase(lines, "");
        return lines;
    }

private:
    static constexpr int kMostRuns = 24;

    bool tries(const Result<AnalysisPtr>& changed)
    {
        const AnalysisPtr kept = changed ? m_keepIfFailing(*changed) : nullptr;
        m_part = kept ? kept : m_part;
        return kept != nullptr;
    }

    std::string replaceNames()
    {
        if (tries(withoutNotes(m_part, Names::Replace, m_folder)))
            return "The names are neutral, and devices, notes and debug information are gone.";
        if (tries(withoutNotes(m_part, Names::Keep, m_folder)))
            return "The names are the ORIGINAL ones, since the fault does not survive others. Devices, notes and debug "
                   "information are gone.";
        return "The names are the ORIGINAL ones, and so are devices, notes and debug information, since the fault does "
               "not survive without them.";
    }

    bool isConstant(const PrivateValue& value) const
    {
        const GraphId graph = value.graph.empty() ? kMainGraph : m_part->ops().findFunction(value.graph);
        const GraphIndex& index = m_part->graph(graph).index;
        return index.op(index.find(value.node)) == "Const";
    }

    void replaceBlobs(const std::vector<PrivateValue>& values)
    {
        std::vector<PrivateValue> blobs;
        std::ranges::copy_if(values, std::back_inserter(blobs), [&](const PrivateValue& value) {
            return value.attribute == layer::kBlobs && !isConstant(value);
        });
        if (!blobs.empty() && tries(withNoiseForBlobs(m_part, m_folder)))
            m_replaced.insert(blobs.begin(), blobs.end());
    }

    /// Halves its way to those that the fault needs.
    void replace(std::vector<PrivateValue> values)
    {
        const AnalysisPtr changed = values.empty() || m_runsLeft-- <= 0 ? nullptr : withValuesReplaced(m_part, values);
        if (!changed || values.empty())
            return;
        if (tries(changed))
            return m_replaced.insert(values.begin(), values.end());
        if (values.size() == 1)
            return;
        const auto middle = values.begin() + (std::ssize(values) / 2);
        replace({values.begin(), middle});
        replace({middle, values.end()});
    }

    std::vector<std::string> keptAmong(const std::vector<PrivateValue>& values) const
    {
        std::vector<std::string> kept;
        for (const PrivateValue& value : values) {
            if (!m_replaced.contains(value))
                kept.push_back(describe(value));
        }
        return kept;
    }

    std::string account(const std::vector<PrivateValue>& values, std::string_view what, std::string_view instead) const
    {
        const std::vector<std::string> kept = keptAmong(values);
        if (kept.empty())
            return values.empty() ? "" : fmt::format("The {} are {}.", what, instead);
        return fmt::format("These {} are the ORIGINAL ones, since no part with {} in their place failed: {}.{}", what,
                           instead, join(kept), kept.size() < values.size() ? " The others were replaced." : "");
    }

    AnalysisPtr m_part;
    const KeepIfFailing& m_keepIfFailing;
    std::shared_ptr<const TemporaryFolder> m_folder;
    std::set<PrivateValue> m_replaced;
    int m_runsLeft = 0;
};

} // namespace

std::vector<std::string> anonymize(AnalysisPtr part, const KeepIfFailing& keepIfFailing,
                                   const std::shared_ptr<const TemporaryFolder>& folder)
{
    return Anonymizer(std::move(part), keepIfFailing, folder).run();
}

} // namespace gm
