clwitness_unit_test(layer clwitness_recorder Threads::Threads ${CMAKE_DL_LIBS})
