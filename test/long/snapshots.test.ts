/* These topics build on what those of the shorter file have left. */
import '../snapshots.test';
import '../snapshots/mending';
import '../snapshots/failing';
import '../snapshots/owning';
import '../snapshots/cancelling';
import '../snapshots/requiring';
import '../snapshots/storing';
