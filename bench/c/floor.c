/* The least that a run with nothing to change must do: look at every path on standard
 * input, and read each that is a file. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
	static char path[4096], data[1 << 16];
	struct stat info;
	while (fgets(path, sizeof path, stdin)) {
		path[strcspn(path, "\n")] = 0;
		if (lstat(path, &info) != 0) return perror(path), 1;
		if (!S_ISREG(info.st_mode)) continue;
		int fd = open(path, O_RDONLY);
		if (fd < 0) return perror(path), 1;
		while (read(fd, data, sizeof data) == sizeof data) {}
		close(fd);
	}
	return 0;
}
