"""One record a measure, beside its fast function. `registry` lists them."""
