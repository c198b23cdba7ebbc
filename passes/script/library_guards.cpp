#include "script/sandbox.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cctype>
#include <string_view>
#include <vector>

namespace gm {
namespace {

/// About a tenth of a second.
constexpr double kMostSteps = 3e7;

/// One item of a pattern.
struct Item {
    std::bitset<256> accepted;
    /// '*', '+', '-', '?', or 0 for once. 'b' stands for a balanced run or a back-reference.
    char repeat = 0;
};

/// The characters of a class such as %a, or else the letter itself.
std::bitset<256> classOf(unsigned char letter)
{
    static constexpr std::array<int (*)(int), 10> kTests{isalpha, iscntrl, isdigit, isgraph, islower,
                                                         ispunct, isspace, isupper, isalnum, isxdigit};
    const std::size_t which = std::string_view("acdglpsuwx").find(static_cast<char>(std::tolower(letter)));
    std::bitset<256> members;
    for (int symbol = 0; symbol < 256; ++symbol)
        members[symbol] = which == std::string_view::npos ? symbol == letter
                                                          : (kTests[which](symbol) != 0) == (std::islower(letter) != 0);
    return members;
}

std::bitset<256> takeSet(std::string_view& pattern)
{
    const auto take = [&] {
        const auto symbol = static_cast<unsigned char>(pattern.empty() ? 0 : pattern.front());
        pattern.remove_prefix(pattern.empty() ? 0 : 1);
        return symbol;
    };
    std::bitset<256> members;
    const unsigned char first = take();
    if (first != '[')
        return first == '%' ? classOf(take()) : (first == '.' ? ~members : members.set(first));
    const bool isNegated = pattern.starts_with('^') && take() != 0;
    for (bool isFirst = true; !pattern.empty() && (isFirst || pattern.front() != ']'); isFirst = false) {
        const unsigned char low = take();
        const bool isRange = low != '%' && pattern.size() > 1 && pattern[0] == '-' && pattern[1] != ']' && take() != 0;
        if (low == '%')
            members |= classOf(take());
        for (int symbol = low, high = isRange ? take() : low; low != '%' && symbol <= high; ++symbol)
            members.set(symbol);
    }
    take();
    return isNegated ? ~members : members;
}

/// Leaves out what only narrows a match: captures, anchors and frontiers.
std::vector<Item> itemsOf(std::string_view pattern)
{
    std::vector<Item> items;
    while (!pattern.empty() && pattern != "$") {
        const bool isBalanced = pattern.starts_with("%b");
        if (pattern.starts_with('(') || pattern.starts_with(')')) {
            pattern.remove_prefix(1);
        } else if (pattern.starts_with("%f")) {
            pattern.remove_prefix(2);
            takeSet(pattern);
        } else if (isBalanced || (pattern.size() > 1 && pattern[0] == '%' && std::isdigit(pattern[1]) != 0)) {
            pattern.remove_prefix(std::min<std::size_t>(pattern.size(), isBalanced ? 4 : 2));
            items.push_back({~std::bitset<256>(), 'b'});
        } else {
            items.push_back({takeSet(pattern)});
            if (!pattern.empty() && std::string_view("*+-?").find(pattern.front()) != std::string_view::npos) {
                items.back().repeat = pattern.front();
                pattern.remove_prefix(1);
            }
        }
    }
    return items;
}

/// The most steps that a search can take: the number of ways in which each start of the pattern fits somewhere.
double mostStepsOf(std::string_view subject, std::string_view pattern)
{
    const bool isAnchored = pattern.starts_with('^');
    std::vector<double> ways(subject.size() + 1, isAnchored ? 0 : 1);
    ways[0] = 1;
    double steps = 0;
    for (const Item& item : itemsOf(pattern.substr(isAnchored ? 1 : 0))) {
        const bool mayBeEmpty = item.repeat != 0 && item.repeat != '+';
        const bool repeats = item.repeat != 0 && item.repeat != '?';
        double running = 0;
        for (std::size_t at = 0; at < ways.size(); ++at) {
            const double arriving = ways[at];
            ways[at] = running + (mayBeEmpty ? arriving : 0);
            steps += ways[at];
            const bool fits = at < subject.size() && item.accepted[static_cast<unsigned char>(subject[at])];
            running = fits ? arriving + (repeats ? running : 0) : 0;
        }
    }
    return steps;
}

/// A rough bound, which spares most searches the closer count.
bool isSurelyShort(std::size_t size, std::string_view pattern)
{
    auto steps = static_cast<double>((size + 1) * (pattern.size() + 1));
    for (const char symbol : pattern)
        steps *= std::string_view("*+-?%").find(symbol) != std::string_view::npos ? static_cast<double>(size + 2) : 1;
    return steps <= kMostSteps;
}

int callOriginal(lua_State* lua)
{
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

int searchIfBounded(lua_State* lua)
{
    std::size_t size = 0;
    std::size_t patternSize = 0;
    const char* subject = luaL_checklstring(lua, 1, &size);
    const char* pattern = luaL_checklstring(lua, 2, &patternSize);
    if (isSurelyShort(size, {pattern, patternSize}))
        return callOriginal(lua);
    const bool isFind = lua_toboolean(lua, lua_upvalueindex(2)) != 0;
    const bool isPlain = isFind && lua_toboolean(lua, 4) != 0;
    // In gmatch a ^ is a letter, and is first in line at every start.
    const bool mayAnchor = lua_isnil(lua, lua_upvalueindex(2)) || isFind;
    const std::string_view searched = std::string_view(pattern, patternSize);
    const bool hasLaterStart = lua_type(lua, 3) == LUA_TNUMBER;
    const bool dropsAnchor = searched.starts_with('^') && (!mayAnchor || hasLaterStart);
    if (static_cast<double>(size + 1) * static_cast<double>(patternSize) > kMostSteps ||
        (!isPlain && mostStepsOf({subject, size}, searched.substr(dropsAnchor ? 1 : 0)) > kMostSteps))
        return luaL_error(lua, "the pattern could take too long on this text; anchor it, or use fewer repeats");
    return callOriginal(lua);
}

int repeatIfBounded(lua_State* lua)
{
    if (luaL_checknumber(lua, 2) > kMostSteps && lua_rawlen(lua, 1) == 0)
        return luaL_error(lua, "too many repeats");
    return callOriginal(lua);
}

int walkIfBounded(lua_State* lua)
{
    const bool isMove = lua_toboolean(lua, lua_upvalueindex(2)) != 0;
    const double length =
        isMove ? luaL_checknumber(lua, 3) - luaL_checknumber(lua, 2) : static_cast<double>(lua_rawlen(lua, 1));
    if (length > kMostSteps || (!isMove && luaL_getmetafield(lua, 1, "__len") != LUA_TNIL))
        return luaL_error(lua, "the table is too long, or has a __len");
    return callOriginal(lua);
}

} // namespace

void guardLibraries(lua_State* lua)
{
    struct Guard {
        const char* library;
        const char* name;
        lua_CFunction guard;
        /// For find, gmatch and move, which differ from their neighbours.
        std::optional<bool> mark;
    };
    for (const Guard& entry : {Guard{"string", "find", searchIfBounded, true},
                               {"string", "match", searchIfBounded},
                               {"string", "gmatch", searchIfBounded, false},
                               {"string", "gsub", searchIfBounded},
                               {"string", "rep", repeatIfBounded},
                               {"table", "insert", walkIfBounded},
                               {"table", "remove", walkIfBounded},
                               {"table", "sort", walkIfBounded},
                               {"table", "move", walkIfBounded, true}}) {
        lua_getglobal(lua, entry.library);
        lua_getfield(lua, -1, entry.name);
        push(lua, entry.mark);
        lua_pushcclosure(lua, entry.guard, 2);
        lua_setfield(lua, -2, entry.name);
        lua_pop(lua, 1);
    }
}

} // namespace gm
