#pragma once

// What the standard library of C++20 takes two iterators or several lines for.

#include <algorithm>
#include <functional>
#include <ranges>
#include <string_view>
#include <vector>

namespace gm {

/// The first item that passes the test, or null.
template <typename Range, typename Test>
auto* findIf(Range&& items, Test test)
{
    const auto found = std::ranges::find_if(items, std::move(test));
    return found != std::ranges::end(items) ? &*found : nullptr;
}

/// The first item with that key, or null.
template <typename Range, typename Key, typename KeyOf>
auto* findBy(Range&& items, const Key& key, KeyOf keyOf)
{
    return findIf(items, [&](const auto& item) { return std::invoke(keyOf, item) == key; });
}

/// The value that a map has for the key, or null.
template <typename Map, typename Key = typename Map::key_type>
auto* findIn(Map& map, const Key& key)
{
    const auto found = map.find(key);
    return found != map.end() ? &found->second : nullptr;
}

/// For the results of these, and of the accessors of Attr.
template <typename T>
T valueOr(const T* value, const std::type_identity_t<T>& fallback = {})
{
    return value != nullptr ? *value : fallback;
}

/// -1 if there is none.
template <typename Range, typename Key, typename KeyOf = std::identity>
int indexOf(const Range& items, const Key& key, KeyOf keyOf = {})
{
    const auto found = std::ranges::find(items, key, keyOf);
    return found != std::ranges::end(items) ? static_cast<int>(found - std::ranges::begin(items)) : -1;
}

template <typename Range, typename Key, typename KeyOf = std::identity>
    requires(!std::is_convertible_v<Range, std::string_view>)
bool contains(const Range& items, const Key& key, KeyOf keyOf = {})
{
    return std::ranges::find(items, key, keyOf) != std::ranges::end(items);
}

inline bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

/// A vector of what the function or the member gives for each item.
template <typename Range, typename Function>
auto mapped(Range&& items, Function function)
{
    std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
    if constexpr (std::ranges::sized_range<Range>)
        results.reserve(std::ranges::size(items));
    for (auto&& item : items)
        results.push_back(std::invoke(function, item));
    return results;
}

/// A vector of the items that pass the test.
template <typename Range, typename Test>
auto filtered(const Range& items, Test test)
{
    std::vector<std::ranges::range_value_t<Range>> kept;
    std::ranges::copy_if(items, std::back_inserter(kept), test);
    return kept;
}

template <typename Map>
std::vector<typename Map::key_type> keysOf(const Map& map)
{
    return mapped(map, &Map::value_type::first);
}

template <typename T, typename Range = std::initializer_list<T>>
void append(std::vector<T>& items, const Range& more)
{
    items.insert(items.end(), std::ranges::begin(more), std::ranges::end(more));
}

template <typename T>
T takeLast(std::vector<T>& items)
{
    T last = std::move(items.back());
    items.pop_back();
    return last;
}

} // namespace gm
