<g:inclde href="two.xml"/>
