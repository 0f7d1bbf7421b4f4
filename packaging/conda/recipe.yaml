# Build with: rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: gemmfault
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - autoreconf -i
    - ./configure --prefix="$PREFIX" --without-cuda
    - make -j"$CPU_COUNT" install
    - $PYTHON -m pip install --no-deps --no-build-isolation .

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
    - pip
    - python
    - setuptools
  run:
    # Whichever BLAS the environment has chosen.
    - libblas
    - python
    - libstdcxx

tests:
  - script:
      - gemmfault diagnose -s 64 --trials 1
      - gemmfault trace -- gemmfault --version
      - gemmfault fix -- gemmfault --version
      - python -c "import gemmfault; assert gemmfault.fix()"

about:
  summary: Find out whether page faults slow a program, and cure it
  license: MIT
  license_file: COPYING
