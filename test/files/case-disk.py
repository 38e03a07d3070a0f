"""case-disk.py BACKING MOUNTPOINT: shows a folder as a disk that keeps the case of names but ignores it, like APFS."""
import os
import sys

from fusepy import FUSE, Operations

backing, mountpoint = sys.argv[1:]


def real(path):
    found = backing
    for name in path.split("/")[1:]:
        listed = os.listdir(found) if os.path.isdir(found) else []
        found = os.path.join(found, next((other for other in listed if other.lower() == name.lower()), name))
    return found


class CaseDisk(Operations):
    def getattr(self, path, fh=None):
        stats = os.lstat(real(path))
        return {f"st_{key}": getattr(stats, f"st_{key}") for key in "ino mode nlink uid gid size atime mtime ctime".split()}

    def rename(self, old, new):
        target = os.path.join(real(os.path.dirname(new)), os.path.basename(new))
        os.rename(real(old), real(new))
        os.rename(real(new), target)

    def readdir(self, path, fh): return [".", "..", *os.listdir(real(path))]
    def mkdir(self, path, mode): os.mkdir(real(path), mode)
    def rmdir(self, path): os.rmdir(real(path))
    def unlink(self, path): os.unlink(real(path))
    def link(self, new, old): os.link(real(old), real(new))
    def symlink(self, path, target): os.symlink(target, real(path))
    def readlink(self, path): return os.readlink(real(path))
    def chmod(self, path, mode): os.chmod(real(path), mode)
    def chown(self, path, uid, gid): os.lchown(real(path), uid, gid)
    def utimens(self, path, times=None): os.utime(real(path), times)
    def truncate(self, path, length, fh=None): os.truncate(real(path), length)
    def open(self, path, flags): return os.open(real(path), flags)
    def create(self, path, mode, fi=None): return os.open(real(path), os.O_RDWR | os.O_CREAT, mode)
    def read(self, path, size, offset, fh): return os.pread(fh, size, offset)
    def write(self, path, data, offset, fh): return os.pwrite(fh, data, offset)
    def release(self, path, fh): os.close(fh)


FUSE(CaseDisk(), mountpoint, nothreads=True, nonempty=True, use_ino=True, entry_timeout=0, attr_timeout=0)
