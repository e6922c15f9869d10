import { folderStore } from './folder';
import type { FileStore } from './store';

/** `place` is a folder, or `s3://BUCKET/PREFIX`. AWS's library takes a while to load, so only those who use it do. */
export async function openStore(place: string): Promise<FileStore> {
  return place.startsWith('s3://') ? (await import('./s3')).s3Store(new URL(place)) : folderStore(place);
}
