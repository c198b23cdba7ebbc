#include "pipeline/pipeline.h"

#include "base/containers.h"
#include "keys/key_matching.h"
#include "ops/op_kinds.h"
#include "script/library.h"

#include <set>

namespace gm {
namespace {

/// A guard against two repairs that undo each other.
constexpr int kMostRepairs = 200;

std::vector<std::string_view> offersOf(const Pass& pass, const Findings& findings)
{
    std::vector<std::string_view> messages;
    for (const Finding& finding : findings) {
        if (std::ranges::count(finding.repairs, pass.name) > 0)
            messages.emplace_back(finding.message);
    }
    return messages;
}

void dropEmpty(std::vector<PassReport>& reports)
{
    std::erase_if(reports, [](const PassReport& report) {
        return report.changes.empty() && report.declined.empty() && report.output.empty();
    });
}

/// What an automatic pass has declined is of no concern once others have mended it.
void forgetDeclines(std::vector<PassReport>& reports, const std::set<std::string>& passes)
{
    for (PassReport& report : reports) {
        if (passes.contains(report.pass))
            report.declined.clear();
    }
    dropEmpty(reports);
}

} // namespace

std::optional<std::string> Pipeline::lastingErrorIn(const Diagnosis& edited) const
{
    if (m_isTrial || firstNewError(*m_diagnosis, edited) == nullptr)
        return std::nullopt;
    Pipeline trial(edited, m_limits);
    trial.m_isTrial = true;
    const Finding* error = firstNewError(*m_diagnosis, trial.repairAll() ? *trial.m_diagnosis : edited);
    if (error == nullptr)
        return std::nullopt;
    std::string text = error->message;
    for (const std::string& name : error->repairs) {
        if (const Result<const Pass*> pass = edited.library->findPass(name); pass && !isAutomatic(**pass, error->rule))
            text += fmt::format("; the pass {} may help", name);
    }
    return text;
}

Result<bool> Pipeline::apply(PassRequest request)
{
    request.limits = m_limits;
    request.library = m_diagnosis->library.get();
    Result<PassResult> result = runPass(m_diagnosis->analysis, request);
    if (!result)
        return failure(result);
    PassReport& report = result->report;
    std::shared_ptr<const Diagnosis> edited =
        report.changes.empty()
            ? m_diagnosis
            : std::make_shared<const Diagnosis>(diagnoseEdited(std::move(result->snapshot), *m_diagnosis));
    if (report.exactness == Exactness::Exact && !request.pass->isByHand && !report.changes.empty()) {
        if (std::optional<std::string> error = lastingErrorIn(*edited))
            report = {.pass = report.pass, .declined = {"it would make an error that no repair clears: " + *error}};
    }
    const bool hasChanged = !report.changes.empty();
    // A pass that is tried again declines the same things, or finds that they have been mended.
    for (PassReport& earlier : m_reports) {
        if (earlier.pass == report.pass && request.isForFindingsOnly)
            earlier.declined.clear();
    }
    m_reports.push_back(std::move(report));
    dropEmpty(m_reports);
    if (hasChanged)
        m_diagnosis = std::move(edited);
    return hasChanged;
}

Result<> Pipeline::storeInputShapes()
{
    const AnalysisOptions tried = m_diagnosis->analysis->options();
    AnalysisOptions left = tried;
    for (const auto& [name, shape] : tried.inputShapes) {
        const GraphIndex& index = m_diagnosis->analysis->main().index;
        const NodeId id = index.findTensor(name).node;
        if (id == kNoNode || !isPlaceholder(index[id].op))
            continue;
        const Shape declared = declaredInputShape(index[id], m_diagnosis->snapshot().versions);
        if (declared.hasRank() && declared.rank() != shape.rank())
            continue;
        if (const Result<> done =
                perform({Step::Kind::Pass, "set-input-shape", {{"name", index[id].name}, {"shape", toString(shape)}}});
            !done)
            return done;
        left.inputShapes.erase(name);
    }
    if (left.inputShapes != tried.inputShapes)
        m_diagnosis = std::make_shared<const Diagnosis>(
            diagnose(m_diagnosis->snapshot(), std::move(left), m_diagnosis->options, m_diagnosis->library));
    return {};
}

void Pipeline::setVariables(Variables variables)
{
    Snapshot snapshot = m_diagnosis->snapshot();
    snapshot.variables = std::move(variables);
    m_diagnosis = std::make_shared<const Diagnosis>(diagnoseEdited(std::move(snapshot), *m_diagnosis));
}

Result<> Pipeline::mapKeys(const std::map<std::string, std::string>& pairs)
{
    Variables variables = m_diagnosis->snapshot().variables;
    if (!variables.checkpoint)
        return fail("Keys can be paired only with a checkpoint: give one with --checkpoint.");
    return resolveKeyMap(*m_diagnosis->analysis, pairs).map([&](std::map<std::string, std::string> chosen) {
        chosen.merge(variables.chosenKeys);
        variables.chosenKeys = std::move(chosen);
        setVariables(std::move(variables));
    });
}

Result<> Pipeline::renameCheckpointKeys()
{
    Variables variables = m_diagnosis->snapshot().variables;
    if (!variables.checkpoint)
        return {};
    PassReport report{.pass = "rename-checkpoint-keys", .exactness = Exactness::Exact};
    for (const auto& [wanted, pair] : matchKeys(*m_diagnosis->analysis).pairs) {
        if (pair.stored != wanted)
            report.output += fmt::format("{} → {} ({})\n", pair.stored, wanted, pair.rule);
    }
    return renamedForGraph(*m_diagnosis->analysis).map([&](Checkpoint renamed) {
        variables.checkpoint = std::make_shared<const Checkpoint>(std::move(renamed));
        variables.chosenKeys.clear();
        setVariables(std::move(variables));
        m_reports.push_back(std::move(report));
    });
}

Result<> Pipeline::repairAll()
{
    const Target& target = m_diagnosis->analysis->target();
    const FindingTest all = [](const Finding&) { return true; };
    m_applied.clear();
    const bool mayBeFast = !m_isTrial && offersAutomaticRepair(*m_diagnosis);
    const Result<const Pass*> forms = mayBeFast ? m_diagnosis->library->fastFormsOf(target) : nullptr;
    if (!forms)
        return fail("{}", errorInRules(target, forms.error()));
    Result<> done;
    bool isRepaired = false;
    if (*forms != nullptr && (*forms)->isFor(m_diagnosis->snapshot().dialect)) {
        // Both ways start with the passes that the target lists.
        done = repairWhere(all, [&](const Pass& pass) { return !contains(target.automaticPasses, pass.name); });
        isRepaired = done && repairWithFastForms(**forms);
    }
    if (done && !isRepaired)
        done = repairWhere(all);
    const auto isLeft = [](const Finding& finding) { return finding.severity != Severity::Note; };
    if (done && std::ranges::none_of(m_diagnosis->findings, isLeft))
        forgetDeclines(m_reports, m_applied);
    return done;
}

bool Pipeline::repairWithFastForms(const Pass& forms)
{
    const auto isHopeless = [](const Finding& finding) {
        return finding.severity == Severity::Error && finding.isUnsupportedOp && finding.repairs.empty();
    };
    if (!offersAutomaticRepair(*m_diagnosis) || std::ranges::any_of(m_diagnosis->findings, isHopeless))
        return false;
    Pipeline trial = *this;
    trial.m_isTrial = true;
    // The forms see what other passes have spelled out, and not yet what the target's own rules make of that.
    const auto comesFirst = [&](const Finding& finding) {
        const auto isOfTarget = [&](const std::string& name) {
            const Result<const Pass*> pass = m_diagnosis->library->findPass(name);
            return pass && !(*pass)->target.empty();
        };
        const Graph& graph = *trial.m_diagnosis->snapshot().graphs[finding.graph];
        return (finding.repairs.empty() || !isOfTarget(finding.repairs.front())) &&
               !(finding.isUnsupportedOp && forms.replacesOp(graph.nodes[finding.node].op));
    };
    if (!trial.repairWhere(comesFirst))
        return false;
    if (offersAutomaticRepair(*trial.m_diagnosis)) {
        if (const Result<> written = trial.run(forms); !written) {
            m_reports.push_back({.pass = forms.name, .declined = {written.error().message}});
            return false;
        }
    }
    if (!trial.repairWhere([](const Finding&) { return true; }) ||
        std::ranges::any_of(trial.m_diagnosis->findings, blocksWriting))
        return false;
    trial.m_isTrial = false;
    *this = std::move(trial);
    return true;
}

Result<> Pipeline::repairWhere(const FindingTest& isWanted, const std::function<bool(const Pass&)>& endsAt)
{
    std::set<std::string> tried;
    for (int count = 0; count < kMostRepairs;) {
        const Pass* pass = nextAutomaticRepair(*m_diagnosis, tried, isWanted);
        if (pass == nullptr || (endsAt && endsAt(*pass)))
            return {};
        m_applied.insert(pass->name);
        const auto counts = [&, isDue = dueFindings(*m_diagnosis, isWanted)](const Finding& finding) {
            return isDue(finding) && (isAutomatic(*pass, finding.rule) || finding.isAutomatic(pass->name));
        };
        const std::shared_ptr<const Diagnosis> before = m_diagnosis;
        Result<bool> hasChanged =
            apply({.pass = pass, .findings = before->findings, .counts = counts, .isForFindingsOnly = true});
        if (hasChanged && *hasChanged && offersOf(*pass, m_diagnosis->findings) == offersOf(*pass, before->findings)) {
            // An automatic edit has to mend something.
            m_diagnosis = before;
            m_reports.back() = {.pass = pass->name, .declined = {"it would leave these faults as they are"}};
            hasChanged = false;
        }
        if (!hasChanged)
            return failure(hasChanged);
        tried.insert(pass->name);
        if (*hasChanged) {
            tried.clear();
            ++count;
        }
    }
    return fail("The repairs do not come to an end.");
}

Result<> Pipeline::repairFinding(const Step& step)
{
    const auto named = std::ranges::find_if(m_diagnosis->findings, [&](const Finding& finding) {
        return !finding.repairs.empty() && finding.isOf(step.name) &&
               stepToRepair(m_diagnosis->snapshot(), finding).arguments == step.arguments;
    });
    if (named == m_diagnosis->findings.end())
        return fail("the model has no such finding there");
    const std::string cause = named->cause;
    const Findings members =
        filtered(m_diagnosis->findings, [&](const Finding& finding) { return finding.cause == cause; });
    for (const FindingGroup& group : groupByCause(members)) {
        for (const std::string& name : group.repairs) {
            const Result<const Pass*> pass = m_diagnosis->library->findPass(name);
            if (!pass)
                return failure(pass);
            // Repairs that are not automatic are other ways out, and not further steps.
            if (!isAutomatic(**pass, group.rule) && name != group.repairs.front())
                continue;
            const Result<bool> applied = apply({.pass = *pass, .findings = members, .isForFindingsOnly = true});
            if (!applied)
                return failure(applied);
            if (*applied && !isAutomatic(**pass, group.rule))
                break;
        }
    }
    return {};
}

Result<> Pipeline::run(const Pass& pass, const PassArguments& arguments)
{
    return apply({.pass = &pass, .arguments = arguments, .findings = m_diagnosis->findings}).map([](bool) {});
}

} // namespace gm
