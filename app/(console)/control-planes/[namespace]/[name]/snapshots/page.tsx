export { SnapshotsTab as default } from '@/components/snapshots/snapshots-tab';
