import { LINK_VERSION, type LinkReply } from '@/lib/links/api';

export async function getLink(): Promise<LinkReply> {
  return { version: LINK_VERSION, isLinked: false };
}
