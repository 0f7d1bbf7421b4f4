/*
 * Julia's compiler gives a debugger an ELF *image* of each piece of code, through GDB's interface
 * for JIT compilers. Its jitdump will not do: that has only the innermost of the inlined lines at
 * an address, which is nearly always one of Base.
 */
#include "inside/observer/language.h"

#include <elf.h>
#include <string.h>

enum { IMAGES_MOST = 1 << 18, REMEMBERED = 1021 };
/* Offsets in the interface's descriptor and entries. */
enum { FIRST_ENTRY = 16, ENTRY_NEXT = 0, ENTRY_IMAGE = 16, ENTRY_BYTES = 24 };

static uintptr_t descriptor;

static bool bind(const struct object *object)
{
    descriptor = symbol_address(object, runtime_julia.marker);
    return true;
}

/* Its first section of code, which has the address that it was loaded at; or NULL. */
static const Elf64_Shdr *code_of(uintptr_t image)
{
    const Elf64_Ehdr *header = peek(image, sizeof *header);
    const Elf64_Shdr *sections =
        header ? peek(image + header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_flags & SHF_EXECINSTR && sections[i].sh_size)
            return &sections[i];
    return NULL;
}

static uintptr_t entry_holding(uintptr_t address)
{
    uintptr_t entry = peek_word(descriptor + FIRST_ENTRY);
    for (size_t i = 0; entry && i < IMAGES_MOST; i++, entry = peek_word(entry + ENTRY_NEXT)) {
        const Elf64_Shdr *section = code_of(peek_word(entry + ENTRY_IMAGE));
        if (section && address - section->sh_addr < section->sh_size)
            return entry;
    }
    return 0;
}

/* Other compilers that are built on LLVM have that interface too. */
static bool find_code(uintptr_t address, struct code_range *code)
{
    static uintptr_t misses[REMEMBERED];
    static struct copied_image {
        uintptr_t start;
        uint16_t text;
    } copies[REMEMBERED];
    const uintptr_t entry = misses[address % REMEMBERED] == address ? 0 : entry_holding(address);
    const uintptr_t start = entry ? peek_word(entry + ENTRY_IMAGE) : 0;
    const size_t bytes = entry ? peek_word(entry + ENTRY_BYTES) : 0;
    const void *image = peek(start, bytes);
    const Elf64_Shdr *section = code_of(start);
    if (!image || !section || !memmem(image, bytes, "julia", strlen("julia"))) {
        misses[address % REMEMBERED] = address;
        return false;
    }
    struct copied_image *copy = &copies[start % REMEMBERED];
    if (copy->start != start)
        *copy = (struct copied_image){start, entry_image(image, bytes)};
    *code = (struct code_range){.start = section->sh_addr,
                                .end = section->sh_addr + section->sh_size,
                                .bias = section->sh_addr,
                                .path = copy->text,
                                .is_julia = true};
    return true;
}

const struct runtime runtime_julia = {
    .marker = "__jit_debug_descriptor", .bind = bind, .find_code = find_code};
