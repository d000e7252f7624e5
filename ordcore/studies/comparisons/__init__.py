"""The study of labels plus comparisons."""
