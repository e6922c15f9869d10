import type { Option } from 'commander';
import { COLOURS, type Link } from '@/lib/links/link';
import { flag, parseBaseUrl } from './options';

export function linkFlags(): Option[] {
  return [
    flag('--name <name>', 'what this management cluster is called, such as prod-eu'),
    flag('--colour <colour>', 'its colour (default: one that differs from those of its links)').choices(COLOURS),
    flag('--link <name=url>', "another cluster's Planedeck, whose pages may read the lists; repeatable").argParser(
      collectLinks,
    ),
  ];
}

function collectLinks(list: string, earlier: Link[] = []): Link[] {
  const links = list.split(',').map((each) => {
    const [name = '', url = ''] = each.trim().split('=');
    return { name, origin: new URL(parseBaseUrl(url)).origin };
  });
  return [...earlier, ...links];
}
