log("sample")
