default["base"]["root"] = cache_dir + "/quickstart"
