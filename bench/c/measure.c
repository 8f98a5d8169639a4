/* Runs a command, and writes its wall time, processor time and peak memory to
 * descriptor 3. It is C because a child's peak memory starts from its parent's. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
	struct rusage use;
	int status;
	if (argc < 2 || fcntl(3, F_SETFD, FD_CLOEXEC) != 0) return 2;
	double began = now();
	pid_t child = fork();
	if (child == 0) {
		execvp(argv[1], argv + 1);
		return perror(argv[1]), 127;
	}
	if (child < 0 || wait4(child, &status, 0, &use) < 0) return perror("measure"), 2;
	double cpu = use.ru_utime.tv_sec + use.ru_stime.tv_sec + (use.ru_utime.tv_usec + use.ru_stime.tv_usec) / 1e6;
	dprintf(3, "%f %f %f\n", now() - began, cpu, use.ru_maxrss / 1024.0);
	return status != 0;
}
