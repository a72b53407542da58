def test_a_bare_build_sees_none_of_the_hosts_headers(offline, chip):
    source = offline.folder / "build" / "src" / "mine.c"
    source.parent.mkdir(parents=True)
    source.write_text(
        "#include <float.h>\n#include <limits.h>\n#include <stdint.h>\n"
        "#if __has_include(<math.h>) || __has_include(<unistd.h>)\n#error the host's\n#endif\n"
    )
    built = offline.toolchain("build", "--target", chip, "--bare", "--untrained")
    assert built["flash_bytes"] > 0
    assert list((offline.folder / "build" / ".pio").rglob("mine.c.o"))
