export { ExploreTab as default } from '@/components/explore/explore-tab';
