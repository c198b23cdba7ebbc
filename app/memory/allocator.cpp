// Sets mimalloc up, in each program that links this file.

#include <mimalloc.h>

#include <new>

namespace {

// Page faults would take a tenth of the time on a large graph.
[[maybe_unused]] const bool usesLargePages =
    (mi_option_enable(mi_option_large_os_pages), mi_option_set(mi_option_eager_commit_delay, 0), true);

} // namespace

// mimalloc's own ends the program when memory runs out. Its operator delete fits these.
void* operator new(std::size_t size)
{
    if (void* block = mi_malloc(size)) // NOLINT(misc-const-correctness): the caller writes to it.
        return block;
    throw std::bad_alloc();
}

void* operator new[](std::size_t size)
{
    return operator new(size);
}
