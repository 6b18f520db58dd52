"""The words with which people tell a password or a PIN, in the most widely used languages.

Each list has a line or two for a language, or for a few that are alike. A hyphen joins a phrase.
"""

PASSWORD = """
    contraseña clave-de-acceso contrasenya senha palavra-passe mot-de-passe mdp
    parola-d'ordine parola-d’ordine lösenord adgangskode passord salasana salasanani jelszó
    jelszavam hasło haslo heslo şifre şifrem şifremiz şifresi şifreniz şifren şifremi parolam
    parolamız parolası parolanız parolamı пароль парола κωδικός-πρόσβασης
    كلمة-المرور كلمة-السر كلمة-مرور كلمة-سر كلمة-مروري كلمة-سري الباسورد باسورد رمز-المرور
    رمز-عبور گذرواژه پسورد پاس-ورڈ סיסמה סיסמא पासवर्ड পাসওয়ার্ড
    kata-sandi kata-sandiku kata-sandinya sandi sandiku sandinya kata-laluan passwordku passwordnya
    mật-khẩu รหัสผ่าน 密码 密碼 口令 パスワード 비밀번호 비밀-번호 비번 패스워드"""
COMPOUND_PASSWORD = "passwort kennwort wachtwoord paswoord"  # these end words: Adminpasswort
ENGLISH_PASSWORD = "password"  # which many languages borrow
VAGUE_PASSWORD = "clave parola 암호"  # also "key", "word" and "cipher"
PIN = """
    pin pin-code pincode pin-number pin-nummer pin-kodu pin-kodum pin'im pin’im pinim pinku pinnya
    nip geheimzahl geheimnummer code-secret code-confidentiel número-secreto codice-segreto
    пин пин-код пін пін-код pin-код الرقم-السري الرمز-السري رقمي-السري पिन पिन-कोड पिन-नंबर
    pin-码 pin-碼 暗証番号 pin-コード pin-番号 pin-번호 핀-번호"""
SECURITY_CODE = """
    cvv cvv2 cvc cvc2 cvv-code cvc-code cvv-number cvv-kodu cvv-kodum cvv-код cvc-код cvv-码
    security-code código-de-seguridad código-de-segurança cryptogramme cryptogramme-visuel
    code-de-sécurité kartenprüfnummer sicherheitscode codice-di-sicurezza beveiligingscode
    kod-bezpieczeństwa güvenlik-kodu güvenlik-kodum код-безопасности код-безпеки رمز-الأمان
    सीवीवी kode-keamanan mã-bảo-mật 安全码 安全碼 セキュリティコード 보안-코드"""

IS = """
    is was 's ’s es era será sería é foi est était sera c'est c’est ist lautet war heißt è e' sarà
    luidt wordt és är er je to jest brzmi это це був был είναι هي هو היא है adalah ialah yaitu là
    คือ 是 为 為 改成 改为 改為 设为 设置为 设置成 設為 設定為 は が を 는 은 가 이 를 을"""
NOW = """
    now still just ahora agora maintenant désormais jetzt nun ora adesso nu teraz artık übrigens
    теперь сейчас тепер зараз الآن अब sekarang 现在 現在 就 还 已 已经"""
OF = """
    for of on at de del para da do du pour für fürs vom von zum des der di della per voor van dla
    od от для к на від до untuk của cua cho"""
CHANGED_TO = "a à auf para in naar na на menjadi jadi thành إلى"
MY = """
    my our mi nuestra nuestro minha meu nossa mon notre mein meine unser unsere mia mio nostra
    mijn ons onze moje mój nasze benim şifrem parolam kodum мой наш мій بي मेरा saya aku kami
    tôi toi mình em 我的 私の 내 제"""
# What may follow a value without being about it: "and", or a verb that ends the sentence.
AFTER_VALUE = """
    and but so please y pero e mas et mais und aber ma en maar i a ale ve ama и а но і але dan tapi
    và nhé है हैं था hai است ہے olarak です だ でした に変更 に設定 にし 입니다 이에요 예요 이야 야
    이다 이고 로-변경 으로-변경 로-바꿨 으로-바꿨 geändert gesetzt"""

# What is said of a password, and is none. Many more are known by their endings, below.
DESCRIPTIONS = """
    incorrecta correcta errónea segura insegura débil fuerte larga corta fácil difícil nueva vieja
    antigua mala buena secreta privada mía única otra esta esa igual misma compleja sencilla nula
    incorreta correta fraca forte longa curta nova velha antiga ruim boa minha outra essa mesma
    simples complexa vazia vacía grande pequena pequeña temporal
    faux bon mauvais faible fort long court facile difficile nouveau ancien sûr vide perdu requis
    complexe compromis nul personnel confidentiel
    falsch richtig korrekt sicher unsicher schwach stark lang kurz neu alt leer weg geheim einfach
    gut schlecht komplex pflicht privat bekannt unbekannt kompliziert futsch mist
    corretta sicura debole lunga corta nuova vecchia vuota segreta semplice questa complessa
    fout goed juist onjuist veilig onveilig zwak sterk kort nieuw oud leeg kwijt verplicht onbekend
    złe dobre słabe silne długie krótkie nowe stare puste łatwe proste tajemnica sekret podstawa
    yanlış doğru zayıf güçlü hatalı zorunlu gerekli salah benar lemah kuat rahasia wajib kosong
    sai đúng yếu mạnh gì секрет тайна таємниця
    1password keepass keepassxc lastpass bitwarden vault keychain auth0 argon2id"""
DESCRIPTION_ENDINGS = """
    ada ado ida ido oria ória ária aria ente ante ável ível ional ale é ée aire ique ata uta ita
    ile ig lich bar iert lijk baar ane one wne tne zne dne żne owe ый ий ой ен ан ельно ково"""
# German and Dutch participles: abgelaufen, geändert, verlopen.
PARTICIPLE = r"(?:ab|an|ein|zurück)?(?:ge|ver|be)\p{L}+(?:en|t|d)"
