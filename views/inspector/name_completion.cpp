#include "inspector/name_completion.h"

#include "ops/dialect.h"
#include "support/qt_text.h"
#include "targets/op_catalog.h"
#include "targets/opsets.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QLineEdit>
#include <QStringListModel>

namespace gm {
namespace {

constexpr qsizetype kMostOffered = 50;

} // namespace

void addCompletion(QLineEdit& field, std::function<QStringList(const QString&)> matchesOf, const QString& separators)
{
    const auto startOfLast = [separators](const QString& text) {
        return std::find_first_of(text.rbegin(), text.rend(), separators.begin(), separators.end()).base() -
               text.begin();
    };
    auto* names = new QStringListModel(&field);
    auto* popup = new QCompleter(names, &field);
    popup->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    popup->setWidget(&field);
    popup->popup()->setTextElideMode(Qt::ElideLeft);
    QObject::connect(&field, &QLineEdit::textEdited, popup, [=, matchesOf = std::move(matchesOf)](const QString& text) {
        const QString last = text.mid(startOfLast(text)).trimmed();
        names->setStringList(last.isEmpty() ? QStringList() : matchesOf(last));
        popup->complete();
        // Enter takes what was typed until the user picks a line.
        popup->popup()->setCurrentIndex({});
    });
    QObject::connect(popup->popup()->selectionModel(), &QItemSelectionModel::currentChanged, &field,
                     [&field, popup, startOfLast](const QModelIndex& line) {
                         if (line.isValid() && popup->popup()->isVisible() &&
                             popup->popup()->selectionModel()->hasSelection())
                             field.setText(field.text().left(startOfLast(field.text())) + line.data().toString());
                     });
}

QStringList opsLike(const Analysis& analysis, const QString& text)
{
    QStringList ops;
    const auto known = analysis.dialect().declaresPorts ? layerTypes() : analysis.target().signatures->names();
    for (const std::string_view op : known) {
        if (const QString name = toQt(op); name.contains(text, Qt::CaseInsensitive) && !name.startsWith('_'))
            ops << name;
    }
    std::sort(ops.begin(), ops.end(), [](const QString& left, const QString& right) {
        return std::pair(left.size(), left) < std::pair(right.size(), right);
    });
    return ops.mid(0, kMostOffered);
}

QStringList tensorsLike(const ShownNode& consumer, const QString& text)
{
    const GraphIndex& index = consumer.diagnosis->analysis->graph(consumer.graph).index;
    const std::string part = parseInput(text.toStdString()).node;
    QStringList names;
    for (const NodeId id : index.ids()) {
        const int count = text.startsWith('^') ? 1 : static_cast<int>(index.outputTypes(id).size());
        for (int output = 0; output < count && names.size() < kMostOffered && id != consumer.id &&
                             index[id].name.find(part) != std::string::npos;
             ++output)
            names << (text.startsWith('^') ? "^" : "") + toQt(tensorName(index, {id, output}));
    }
    return names;
}

} // namespace gm
