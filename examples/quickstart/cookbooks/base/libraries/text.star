def hours(n):
    return "1 hour" if n == 1 else "%d hours" % n

template_filter("hours", hours)
