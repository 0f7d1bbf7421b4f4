#include "inside/observer/code.h"

#include "inside/observer/language.h"
#include "sys/bare/proc.h"
#include "sys/bare/region.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNIT = 4096, REMEMBERED = 64, BYTES_MOST = 4 << 20, KERNEL_SIGSET_BYTES = 8 };

static uintptr_t readable[REMEMBERED];

void peek_anew(void)
{
    memset(readable, 0, sizeof readable);
}

/* The kernel copies the mask in before it finds the request meaningless, and changes nothing. */
static bool is_readable(uintptr_t unit)
{
    if (readable[unit % REMEMBERED] == unit)
        return true;
    if (syscall(SYS_rt_sigprocmask, ~0, unit * UNIT, NULL, KERNEL_SIGSET_BYTES) == 0 ||
        errno != EINVAL)
        return false;
    readable[unit % REMEMBERED] = unit;
    return true;
}

const void *peek(uintptr_t address, size_t bytes)
{
    if (address < UNIT || !bytes || bytes > BYTES_MOST || address > UINTPTR_MAX - bytes)
        return NULL;
    for (uintptr_t unit = address / UNIT; unit <= (address + bytes - 1) / UNIT; unit++)
        if (!is_readable(unit))
            return NULL;
    return (const void *)address; // NOLINT(performance-no-int-to-ptr)
}

uintptr_t peek_word(uintptr_t address)
{
    uintptr_t word = 0;
    const void *from = peek(address, sizeof word);
    if (from)
        memcpy(&word, from, sizeof word);
    return word;
}

enum { KNOWN_MOST = 256 };

static struct code_range known[KNOWN_MOST];
static size_t known_count;

void code_ranges_forget(void)
{
    known_count = 0;
}

/* A file that is merely mapped need not have its parts where its headers say. */
static bool is_loaded(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
        if (at->p_type == PT_LOAD && at->p_memsz &&
            !(peek(info->dlpi_addr + at->p_vaddr, 1) &&
              peek(info->dlpi_addr + at->p_vaddr + at->p_memsz - 1, 1)))
            return false;
    return object_holds(info, address, 1);
}

static void read_headers(struct code_range *code, uintptr_t base, uintptr_t address)
{
    const Elf64_Ehdr *header = peek(base, sizeof *header);
    const Elf64_Phdr *segments =
        header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0
            ? peek(base + header->e_phoff, header->e_phnum * sizeof *segments)
            : NULL;
    uintptr_t lowest = UINTPTR_MAX;
    uintptr_t frames_index = 0;
    for (size_t i = 0; segments && i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && segments[i].p_vaddr < lowest)
            lowest = segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            frames_index = segments[i].p_vaddr;
    }
    code->bias = segments ? base - lowest / page_size() * page_size() : base;
    code->frames_index = frames_index ? code->bias + frames_index : 0;
    if (!segments)
        return;
    const struct dl_phdr_info info = {
        .dlpi_addr = code->bias, .dlpi_phdr = segments, .dlpi_phnum = header->e_phnum};
    struct object object;
    if (is_loaded(&info, address) && object_open(&object, &info))
        runtimes_meet(&object, code);
}

/* "start-end perms offset device inode path". An object's header is in the first of its lines. */
static bool find_in_maps(uintptr_t address, struct code_range *code)
{
    static struct line_reader reader;
    reader = (struct line_reader){.file = open(OWN_PROC_FILE("maps"), O_RDONLY | O_CLOEXEC)};
    if (reader.file < 0)
        return false;
    uintptr_t base = 0;
    unsigned long base_inode = 0;
    bool found = false;
    while (!found && next_line(&reader)) {
        char *at;
        *code = (struct code_range){.start = strtoul(reader.line, &at, 16)};
        code->end = strtoul(at + 1, &at, 16);
        if (code->start > address || strlen(at) < strlen(" r-xp "))
            break;
        const bool executable = at[3] == 'x';
        const bool from_the_top = strtoul(at + strlen(" r-xp "), &at, 16) == 0;
        const unsigned long inode = strtoul(at + 1 + strcspn(at + 1, " "), &at, 10);
        if (inode && inode != base_inode && from_the_top) {
            base = code->start;
            base_inode = inode;
        }
        found = executable && code_range_holds(code, address);
        if (found && inode && inode == base_inode) {
            code->path = entry_text(at + strspn(at, " "));
            read_headers(code, base, address);
        }
    }
    close(reader.file);
    return found;
}

/* Code that a compiler has told of stands after the mapping that holds it. */
const struct code_range *code_range_at(uintptr_t address)
{
    if (known_count + 2 > KNOWN_MOST)
        code_ranges_forget();
    const struct code_range *found = NULL;
    for (size_t i = known_count; !found && i-- > 0;)
        found = code_range_holds(&known[i], address) ? &known[i] : NULL;
    if (!found && find_in_maps(address, &known[known_count]))
        found = &known[known_count++];
    if (found && !found->frames_index && !found->is_julia &&
        runtimes_find_code(address, &known[known_count]))
        found = &known[known_count++];
    return found;
}
