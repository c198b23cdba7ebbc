#include "deploy/isolate/culprit.h"

#include <algorithm>
#include <set>

namespace gm {
namespace {

/// Past this many times the error of its inputs, a node makes a step.
constexpr double kStep = 10;

bool holdsHalves(const GraphAnalysis& graph)
{
    return std::ranges::any_of(graph.index.tensors(), [&](Port port) {
        return graph.facts(port).dtype == DType::Float16 || graph.facts(port).dtype == DType::BFloat16;
    });
}

class Search {
public:
    Search(const Side& side, Scan& scan, double tolerance)
        : m_side(side), m_scan(scan), m_tolerance(tolerance),
          m_rounding(scan.computesInHalf() || holdsHalves(side.model->main()) ? 1e-3 : 1e-6)
    {
    }

    Culprit run(bool doOutputsDiffer)
    {
        constexpr int kMostCuts = 12;
        if (doOutputsDiffer && std::ranges::none_of(m_side.outputs, [&](Port port) { return differs(port); }))
            return byCutting();
        const std::set<Port> trail = lastingTrail();
        // A consumer may write a later result over an earlier one that was asked for.
        for (Culprit next = earliestIn(trail); next.tensor.exists() && m_cuts++ < kMostCuts; next = earliestIn(trail)) {
            const double before = errorOf(next.tensor);
            if (m_scan.readAlone(next.tensor) == nullptr)
                return next;
            next.isConfirmed = differs(next.tensor) || errorOf(next.tensor) > before / 2;
            if (next.isConfirmed)
                return next;
        }
        return doOutputsDiffer ? byCutting() : Culprit();
    }

private:
    double errorOf(Port port) const
    {
        const auto found = m_scan.readings().find(port);
        return found != m_scan.readings().end() ? found->second.error : 0;
    }

    bool differs(Port port) const { return errorOf(port) > m_tolerance; }

    std::vector<Port> sources(Port port) const
    {
        return sourcesOf(m_side.model->main(), port.node, [&](Port one) { return m_scan.readings().contains(one); })
            .tensors;
    }

    double errorBefore(Port port) const
    {
        double worst = 0;
        for (const Port& source : sources(port))
            worst = std::max(worst, errorOf(source));
        return worst;
    }

    /// The way back from `open`, for as long as there is more than noise.
    std::set<Port> trailFrom(std::vector<Port> open) const
    {
        std::set<Port> trail;
        while (!open.empty()) {
            const Port port = open.back();
            open.pop_back();
            if (errorOf(port) > m_tolerance / kStep && trail.insert(port).second)
                std::ranges::copy(sources(port), std::back_inserter(open));
        }
        return trail;
    }

    std::set<Port> lastingTrail() const
    {
        // A fused layer differs for a node or two. A softmax or a saturation hides what has lasted for longer.
        constexpr std::ptrdiff_t kLasting = 3;
        const auto isDifferent = [&](Port port) { return differs(port); };
        std::vector<Port> ends;
        std::ranges::copy_if(m_side.outputs, std::back_inserter(ends), isDifferent);
        if (!ends.empty())
            return trailFrom(ends);
        for (std::size_t nth = m_side.tensors.size(); nth-- > 0;) {
            if (std::set<Port> trail =
                    differs(m_side.tensors[nth]) ? trailFrom({m_side.tensors[nth]}) : std::set<Port>();
                std::ranges::count_if(trail, isDifferent) >= kLasting)
                return trail;
        }
        return {};
    }

    Culprit earliestIn(const std::set<Port>& trail) const
    {
        Port faintStep;
        Port firstToDiffer;
        for (const Port& port : m_side.tensors) {
            if (!trail.contains(port))
                continue;
            const bool isStep = errorOf(port) > kStep * std::max(errorBefore(port), m_rounding);
            if (isStep && differs(port))
                return {port};
            faintStep = isStep && !faintStep.exists() ? port : faintStep;
            firstToDiffer = differs(port) && !firstToDiffer.exists() ? port : firstToDiffer;
        }
        return faintStep.exists() && firstToDiffer.exists() ? Culprit{faintStep} : Culprit{firstToDiffer, true};
    }

    bool differsAlone(Port port) { return m_scan.readAlone(port) != nullptr && differs(port); }

    Culprit byCutting()
    {
        std::vector<Port> paired;
        std::ranges::copy_if(m_side.tensors, std::back_inserter(paired),
                             [&](Port port) { return m_scan.readings().contains(port); });
        const auto found = std::ranges::partition_point(paired, [&](Port port) { return !differsAlone(port); });
        if (found == paired.end())
            return {.hides = true};
        // Halving takes the graph for a chain, and may have landed downstream of a branch that is at fault.
        for (Port culprit = *found;;) {
            std::vector<Port> before = sources(culprit);
            std::erase_if(before, [&](Port port) { return std::ranges::count(paired, port) == 0; });
            const auto earlier = std::ranges::find_if(before, [&](Port port) { return differsAlone(port); });
            if (earlier == before.end())
                return {.tensor = culprit, .isConfirmed = true, .hides = true};
            culprit = *earlier;
        }
    }

    const Side& m_side;
    Scan& m_scan;
    double m_tolerance;
    /// What rounding alone may add at one node.
    double m_rounding;
    int m_cuts = 0;
};

} // namespace

Culprit findCulprit(const Side& side, Scan& scan, double tolerance, bool doOutputsDiffer)
{
    return Search(side, scan, tolerance).run(doOutputsDiffer);
}

} // namespace gm
