project(
    'appsetd',
    'c',
    version: '0.2.0',
    meson_version: '>= 0.61',
    default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release', 'b_pie=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
    '-D_GNU_SOURCE',
    cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla'),
    language: 'c',
)

if get_option('optimization') != '0' and get_option('b_sanitize') == 'none'
    add_project_arguments(
        '-U_FORTIFY_SOURCE',
        '-D_FORTIFY_SOURCE=2',
        '-fstack-protector-strong',
        cc.get_supported_arguments('-fstack-clash-protection', '-fcf-protection'),
        language: 'c',
    )
    add_project_link_arguments('-Wl,-z,relro,-z,now,-z,noexecstack', language: 'c')
endif
# Link-time optimisation saves a tenth of the CPU time. Only the program gets it: the tests' many
# programs link the plain code in the same objects, which is much quicker.
lto_link_args = []
if get_option('optimization') == '3' and cc.get_id() == 'gcc'
    add_project_arguments('-flto', '-ffat-lto-objects', '-fno-plt', language: 'c')
    add_project_link_arguments('-fno-lto', language: 'c')
    lto_link_args = ['-flto', '-flto-partition=one']
endif
if get_option('fuzz')
    add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

libraries = [
    dependency('jansson', version: '>= 2.14'),
    # As a shared library, it would load libxml2 and ICU, for formats that appsetd does not read.
    cc.find_library('archive', static: true),
    dependency('libcrypt'),
    dependency('libcrypto'),
    dependency('libcurl', version: '>=7.88'),
    dependency('liblz4'),
    dependency('libmicrohttpd'),
    dependency('libpcre2-8'),
    dependency('libssl'),
    dependency('libprotobuf-c'),
    dependency('libutf8proc'),
    dependency('libuv'),
    dependency('threads'),
    dependency('yaml-0.1'),
    dependency('zlib'),
    cc.find_library('jq'),
    cc.find_library('m'),
]

# Each room adds its files. A room includes only those listed before it.
sources = []
subdir('support')
subdir('kube')
subdir('template')
subdir('inputs')
subdir('generators')
subdir('controller')

root = include_directories('.')
engine = declare_dependency(
    link_with: static_library(
        'engine',
        sources,
        dependencies: libraries,
        include_directories: root,
        implicit_include_directories: false,
    ),
    dependencies: libraries,
    include_directories: root,
)

subdir('cli')
appsetd = executable(
    'appsetd',
    'cli/main.c',
    dependencies: cli,
    link_args: lto_link_args,
    implicit_include_directories: false,
    install: true,
)
install_symlink('kubectl-appset', install_dir: get_option('bindir'), pointing_to: 'appsetd')

# The binary writes these from its tables of commands and flags.
if meson.can_run_host_binaries()
    datadir = get_option('datadir')
    foreach file : [
        ['appsetd.1', ['help', '--man'], get_option('mandir') / 'man1'],
        ['appsetd.bash', ['completion', 'bash'], datadir / 'bash-completion/completions'],
        ['_appsetd', ['completion', 'zsh'], datadir / 'zsh/site-functions'],
    ]
        custom_target(
            output: file[0],
            command: [appsetd, file[1]],
            capture: true,
            install: true,
            install_dir: file[2],
        )
    endforeach
endif

subdir('manifests/generate')
subdir('tests')
