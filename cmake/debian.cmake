install(DIRECTORY tools/python/clwitness DESTINATION lib/python3/dist-packages
        PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clwitness developers")
set(CPACK_PACKAGE_DESCRIPTION
    "clwitness records an unmodified OpenCL program, notes on the host's clock when\n\
each call went in and came back, and shows which of the driver's timings cannot\n\
be true and where the time went.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only the subcommands that talk to a live driver open the loader.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, python3-pandas")
include(CPack)
