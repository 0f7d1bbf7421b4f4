# Build with: rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: gemmfault
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - autoreconf -i
    - ./configure --prefix="$PREFIX" --without-cuda
    - make -j"$CPU_COUNT" install

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - autoconf
    - automake
    - make
  host:
    - elfutils
    - jansson
    - libnuma
    - libstdcxx
  run:
    # Whichever BLAS the environment has chosen.
    - libblas
    - libstdcxx

tests:
  - script:
      - gemmfault diagnose -s 64 --trials 1
      - gemmfault trace -- gemmfault --version
      - gemmfault fix -- gemmfault --version

about:
  summary: Find out whether page faults slow a program, and cure it
  license: MIT
  license_file: COPYING
