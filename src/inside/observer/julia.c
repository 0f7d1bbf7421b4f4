/*
 * Julia's compiler gives a debugger an ELF *image* of each piece of code, through GDB's interface
 * for JIT compilers. Its jitdump will not do: that has only the innermost of the inlined lines at
 * an address, which is nearly always one of Base.
 */
#include "inside/observer/language.h"

#include <elf.h>

enum { IMAGES_MOST = 1 << 18 };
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

static bool find_code(uintptr_t address, struct code_range *code)
{
    uintptr_t entry = peek_word(descriptor + FIRST_ENTRY);
    for (size_t i = 0; entry && i < IMAGES_MOST; i++, entry = peek_word(entry + ENTRY_NEXT)) {
        const uintptr_t image = peek_word(entry + ENTRY_IMAGE);
        const Elf64_Shdr *section = code_of(image);
        if (!section || address - section->sh_addr >= section->sh_size)
            continue;
        const size_t bytes = peek_word(entry + ENTRY_BYTES);
        *code = (struct code_range){.start = section->sh_addr,
                                    .end = section->sh_addr + section->sh_size,
                                    .bias = section->sh_addr,
                                    .path = entry_image(peek(image, bytes), bytes),
                                    .is_julia = true};
        return true;
    }
    return false;
}

const struct runtime runtime_julia = {
    .marker = "__jit_debug_descriptor", .bind = bind, .find_code = find_code};
